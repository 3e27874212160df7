host: ""
port: 8317
auth-dir: "~/.cli-proxy-api"
api-keys: [zq8-1, zq8-2]
claude-api-key:
  - api-key: sk-zq8-a
  - api-key: sk-zq8-b
  - {api-key: sk-zq8-c, base-url: "https://relay.test", priority: 5, excluded-models: ["*haiku*"], headers: {X-Session: $X-Session-Id}}
codex-api-key:
  - {api-key: sk-zq8-d, base-url: "https://relay.test/codex", models: [{name: gpt-5-codex, alias: codex}]}
vertex-api-key:
  - {api-key: zq8-v, base-url: "https://zen.test/api", models: [{name: gemini-9, alias: v}]}
openai-compatibility:
  - name: openrouter
    prefix: or
    base-url: "https://openrouter.ai/api/v1"
    api-key-entries: [{api-key: sk-zq8-e, weight: 2}]
    models: [{name: moonshotai/kimi, alias: kimi, input-modalities: [text]}]
  - {name: rack, base-url: "http://rack.lan:8000/v1", models: [{name: kimi-k3, alias: kimi, max-context-length: 65536}]}
  - {name: old, disabled: true, base-url: "http://old.lan/v1", models: [{name: "off"}]}
