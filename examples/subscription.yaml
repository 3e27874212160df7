# Claude Code on its own login, with somewhere to go when that reaches its limit.
models:
  - name: "claude-*"
    provider: anthropic
    forward_auth: true
    price: {input: 0, output: 0} # the subscription has paid
  - name: deepseek
    provider: deepseek # with $DEEPSEEK_API_KEY
    api_model: deepseek-v4-pro # its price and size come from the catalogue

fallbacks:
  "claude-*": [deepseek]

agents:
  default: {daily_cap_usd: 10}
