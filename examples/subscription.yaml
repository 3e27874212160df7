# Claude Code on its own login, with somewhere to go when that reaches its limit.
models:
  - name: "claude-*"
    provider: anthropic
    forward_auth: true
    price: {input: 0, output: 0} # the subscription has paid
  - name: deepseek
    provider: deepseek # with $DEEPSEEK_API_KEY
    api_model: deepseek-chat
    price: {input: 0.3, output: 1.2, cache_read: 0.03} # placeholders: use your provider's prices

fallbacks:
  "claude-*": [deepseek]

agents:
  default: {daily_cap_usd: 10}
