# Every prompt stays on your machines, whatever model is asked for.
x-llama: &llama
  provider: llama.cpp
  private: true
  context_window: 131072
  max_concurrency: 1

models:
  - {<<: *llama, name: desk, api_base: "http://127.0.0.1:8080"}
  - {<<: *llama, name: rack, api_base: "http://rack.lan:8080"}
  - name: small
    provider: ollama
    api_model: qwen3:8b
    private: true
    context_window: 32768 # as OLLAMA_CONTEXT_LENGTH
    trim_history: true

pools:
  home: [desk, rack]

model_aliases:
  "*": home

fallbacks:
  home: [small]

agents:
  default: {private: true}
