model_list:
  - model_name: coder
    litellm_params:
      model: openai/qwen
      api_base: os.environ/BOX_URL
      api_key: os.environ/CODER_KEY
      order: 1
      rpm: 60
      extra_headers: {X-Team: blue, Authorization: Bearer zq8}
      extra_body: {top_k: 20, tools: [], metadata: {token: zq8}}
  - {model_name: coder, litellm_params: {model: groq/qwen/q, order: 1}, model_info: {id: fast}}
  - {model_name: coder, litellm_params: {model: gpt-5, order: 2}}
  - model_name: spare
    litellm_params: {model: anthropic/claude-x, api_key: sk-ant-zq8}
    model_info: &info {input_cost_per_token: 3e-06, output_cost_per_token: 0.000015, cache_read_input_token_cost: 3.0e-7, max_input_tokens: 200000, supports_vision: False}
  - {model_name: spare, litellm_params: {model: anthropic/claude-x, api_key: os.environ/SPARE_2}, model_info: *info}
  - {model_name: small, litellm_params: {model: ollama_chat/llama3}}
  - {model_name: azure, litellm_params: {model: azure/d, litellm_credential_name: work}}
  - {model_name: google, litellm_params: {model: vertex_ai/gemini-9, vertex_project: p, vertex_location: europe-west4}}
  - {model_name: aws, litellm_params: {model: bedrock/converse/anthropic.claude-x, aws_region_name: eu-west-1, aws_secret_access_key: zq8}}
  - {model_name: gateway, litellm_params: {model: openai/m, api_base: "https://me:zq8@gw.test/llm?key=zq8"}}
  - {model_name: "gemini/*", litellm_params: {model: "gemini/*"}}
  - {model_name: paint, litellm_params: {model: dall-e-3}, model_info: {mode: image_generation}}
  - {model_name: other, litellm_params: {model: sagemaker/m, api_key: zq8}}
  - {model_name: "groq/*", litellm_params: {model: "groq/*"}}
  - {model_name: later, litellm_params: {model: hosted_vllm/m, api_base: os.environ/UNSET_BASE}}
credential_list:
  - {credential_name: work, credential_values: {api_key: zq8zq8, api_base: "https://r.openai.azure.com/", api_version: 2024-10-21}}
router_settings:
  fallbacks: [{coder: [spare, other]}, {spare: [small]}, {paint: [small]}]
  model_group_alias: {gpt-4: {model: coder}}
  redis_password: zq8
litellm_settings:
  drop_params: true
  default_fallbacks: [small]
  context_window_fallbacks: [{spare: [fast]}]
general_settings:
  master_key: sk-zq8
  database_url: "postgresql://me:zq8@db/x"
environment_variables: {SPARE_2: zq8}
guardrails: [{api_key: zq8}]
