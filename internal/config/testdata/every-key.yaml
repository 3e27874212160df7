host: 0.0.0.0
port: 4443
state_dir: var/state
store: rediss://:store-password@store.internal:6380
sticky: task
tracing: true
banner: false
allow_anonymous: true
foreign_tools: [Deploy*]
tls_cert: tls.crt
tls_key: tls.key
tls_client_ca: clients.crt
mtls_cert: me.crt
mtls_key: me.key
mtls_ca: seats.crt
models:
  - name: full
    provider: local
    api_model: upstream
    api_base: https://box.internal/v1
    dialect: responses
    headers: {x-team: blue}
    api_key: seat-secret
    forward_auth: true
    host_tools: true
    private: true
    vision: false
    trim_history: true
    mtls: true
    context_window: 8000
    max_tokens: 2000
    max_concurrency: 3
    ttfb_timeout_secs: 1.5
    read_timeout_secs: 20
    price: {input: 1, output: 4.5, cache_read: 0.1, cache_write: 1.25, cache_write_long: 2, tiers: [{over: 200000, input: 2, output: 9}], service_tiers: {priority: 2}, search: 0.01}
    daily_cap_usd: 20
    monthly_cap_usd: 200
    quota_ceiling_pct: 95
    retry_secs: 30
    mend: full
    commit: end
    effort: high
    extra_body: {temperature: 0.6, top_p: null}
    hide_secrets: true
    quirks:
      server: vllm
      key_header: x-token
      max_tokens_field: max_completion_tokens
      default_max_tokens: 900
      refuses: [seed, billing_line]
      thinking: [toggle]
      efforts: [low, max]
      reasoning_replay: reasoning
      media: [audio]
      schema_field: parameters
      body_version: v9
      system_anywhere: false
      function_tools_only: false
      output_excludes_reasoning: true
      stateless: false
      cache_markers: true
      unsigned_thinking: false
      counts_tokens: true
      session_field: none
      web_search: false
  - {name: env, provider: local, api_base: "localhost:1", api_key_env: SEAT_KEY, quirks: {max_output: 9, refused_betas: [a], renamed_betas: [b=c]}}
  - {name: file, provider: local, api_base: "localhost:1", api_key_file: seat.key}
  - {name: cmd, provider: local, api_base: "localhost:1", api_key_cmd: pass show seat}
pools:
  both: [env, file]
model_aliases:
  "best*": full
fallbacks:
  full: [both, cmd]
agents:
  full:
    key: agent-secret
    admin: true
    tool_owner: client
    private: true
    banner: false
    daily_cap_usd: 0.5
    monthly_cap_usd: 0
    task_cap_usd: 2
    team: blue
    commit: end
    requests_per_minute: 30
    models: [fu*, both]
  env: {key_env: AGENT_KEY}
  file: {key_file: agent.key}
teams:
  blue: {daily_cap_usd: 5, monthly_cap_usd: 50}
rules:
  - name: all
    to: full
    private: true
    when: {model: "best*", agent: [full, env], tool: Bash, project: "*/acme", kind: [plan, main], over_tokens: 1000, image: true, header: {x-job: "night*"}}
alerts:
  - {url: "https://hooks.internal/alert-secret", format: slack, on: [seat_down]}
# Each of these stands in place of a key above, or needs a file, and has a test of its own.
# store_env: auth: url_env: catalogue:
