# Claude does the main work. Chores go to a local model, and one client's code never leaves the building.
models:
  - {name: "claude-*", provider: anthropic, forward_auth: true, quota_ceiling_pct: 100} # stop before paid overage
  - {name: "gemini-*", provider: gemini} # with $GEMINI_API_KEY
  - {name: desk, provider: llama.cpp, private: true, context_window: 131072, mend: full}
  - {name: rack, provider: vllm, api_base: "http://rack.lan:8000", api_model: qwen3-coder, private: true}

rules:
  - {name: client-work, when: {project: "*/clients/acme*"}, to: desk, private: true}
  - {name: chores, when: {kind: background}, to: desk}
  - {name: long, when: {model: "claude-*", over_tokens: 150000}, to: gemini-pro-latest}

fallbacks:
  "claude-*": [gemini-pro-latest, desk]
  desk: [rack]

sticky: task
