# Subscriptions behind local bridges, and one metered seat at the end of the ladder.
models:
  # These three run tools themselves, so a request with the caller's own tools skips them.
  - {name: claude-fable-5, provider: local, api_base: "http://127.0.0.1:3456", host_tools: true}
  - {name: claude-best-pro, provider: local, api_base: "http://127.0.0.1:3456", host_tools: true}
  - {name: gemini-best-pro, provider: local, api_base: "http://127.0.0.1:6543", host_tools: true}
  - {name: grok-best, provider: local, api_base: "http://127.0.0.1:4200"}
  - name: glm
    provider: openrouter # with $OPENROUTER_API_KEY
    api_model: z-ai/glm-5.2

model_aliases:
  "claude-*": claude-fable-5

fallbacks:
  claude-fable-5: [claude-best-pro, gemini-best-pro, grok-best, glm]

agents:
  claude-code: {daily_cap_usd: 50}
  default: {tool_owner: client, daily_cap_usd: 5}
