# Several people on shared provider keys. "proxyd keys add ann" gives each a key of their own.
models:
  - name: "claude-*"
    provider: anthropic
    api_key_env: [ANTHROPIC_KEY_A, ANTHROPIC_KEY_B]
    retry_secs: 20
    monthly_cap_usd: 3000
  - name: glm
    provider: openrouter # with $OPENROUTER_API_KEY
    api_model: z-ai/glm-5.2
    hide_secrets: true
    extra_body: {provider: {data_collection: deny}}

fallbacks:
  "claude-*": [glm]

teams:
  web: {daily_cap_usd: 100}

agents:
  ann: {team: web, admin: true}
  bo: {team: web, daily_cap_usd: 40}
  nightly: {team: web, task_cap_usd: 5, commit: end}

alerts:
  - {url_env: SLACK_WEBHOOK, format: slack, on: [seat_down, cap_near, cap_reached]}
