# The values of a seat's provider key. Provider, in catalogue.go, explains each key of a row.
- name: anthropic
  dialect: messages
  api_base: https://api.anthropic.com
  models: claude-*
  own_clients: [messages]
  quirks:
    - {in: [messages], set: {web_search: true}}

- name: openai
  dialect: responses
  api_base: https://api.openai.com
  hosts: [api.openai.com, "*.api.openai.com"]
  models: gpt-*
  own_clients: [chat, responses]
  quirks:
    - &openai_chat {in: [chat], set: {max_tokens_field: max_completion_tokens, system_anywhere: true, also_refuses: top_k, media: image image_url document audio}}
    - {in: [responses], set: {web_search: true}}

- name: gemini
  dialect: gemini
  api_base: https://generativelanguage.googleapis.com
  listed_as: [google]
  paths: {chat: /v1beta/openai}
  models: gemini-*
  own_clients: [gemini]
  quirks:
    - {in: [gemini], set: {web_search: true}}
    - {in: [chat], set: {also_refuses: top_k}, rules: [{since: 3, set: {also_refuses: unsigned_call}}]}

- name: openrouter
  dialect: chat
  api_base: https://openrouter.ai
  hosts: [openrouter.ai, "*.openrouter.ai"]
  paths: {messages: /api, chat: /api, responses: /api}
  models: "*/*"
  adapts: [chat, responses, gemini]
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, stateless: true, web_search: true}
    - in: [chat, responses]
      set: {session_field: session_id}
      rules: [{models: [claude-*], set: {cache_markers: true}}]
    - in: [chat]
      set: {system_anywhere: true, thinking: object, efforts: low medium high xhigh, media: image image_url document document_url audio}
      rules: # it refuses to turn off a model that must reason, so only those known to stop are told to
        - {models: [claude-*], since: 3, before: 5, set: &may_stop {also_efforts: none minimal}}
        - {models: [claude-opus-*, claude-sonnet-*], since: 5, before: 5.5, set: *may_stop}
        - {models: [gpt-*], since: 5.1, before: 6, set: *may_stop}
        - {models: [claude-haiku-*, gpt-3*, gpt-4*, gemini-2*flash*, deepseek-v*, deepseek-chat*, glm-4*], set: *may_stop}
        - {models: [gpt-*-codex*, gpt-*-pro*], set: {efforts: low medium high xhigh}}

- name: xai
  dialect: chat
  api_base: https://api.x.ai
  hosts: [api.x.ai, "*.api.x.ai"]
  models: grok-*
  searches_in: responses
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, function_tools_only: true, also_refuses: top_k}
    - {in: [chat], set: {system_anywhere: true, output_excludes_reasoning: true}}
    - {in: [responses], set: {web_search: true}}

- name: deepseek
  dialect: chat
  api_base: https://api.deepseek.com
  paths: {messages: /anthropic}
  models: deepseek-*
  quirks:
    - set: {counts_tokens: false, function_tools_only: true, stateless: true, unsigned_thinking: true, also_refuses: top_k thinking_with_forced_tool}
    - {in: [chat], set: {reasoning_replay: reasoning_content, thinking: toggle effort, efforts: low medium high max, also_refuses: json_schema}}

- name: ollama
  dialect: chat
  api_base: http://127.0.0.1:11434
  hosts: [ollama.com]
  free: true
  truncates: true
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, function_tools_only: true, stateless: true, unsigned_thinking: true, also_refuses: named_tool, media: image}
  over_models: &ollama_stops
    - {in: [chat, responses], set: {also_efforts: none}} # any other level turns thinking on

- name: azure
  dialect: responses
  routes: [&claude {models: [claude-*], dialect: messages}]
  key_env: [AZURE_API_KEY, AZURE_OPENAI_API_KEY]
  example: https://RESOURCE.openai.azure.com
  hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"]
  paths: {messages: /anthropic, chat: /openai, responses: /openai}
  quirks:
    - {in: [chat, responses], set: {key_header: Api-Key}}
    - *openai_chat
    - {in: [messages, responses], set: {web_search: true}}

- name: bedrock
  dialect: chat
  routes:
    - *claude
    - {models: [gpt-*], since: 5, dialect: responses, path: /openai}
    - {models: [grok-*], path: /openai}
    - {models: [gemma-*], since: 4, path: /openai}
  key_env: [BEDROCK_API_KEY, AWS_BEARER_TOKEN_BEDROCK]
  listed_as: [amazon-bedrock]
  example: https://bedrock-mantle.us-east-1.api.aws
  hosts: [bedrock-mantle.*.api.aws]
  paths: {messages: /anthropic}
  quirks:
    - set: {key_header: Authorization, counts_tokens: false}
    - {in: [messages], set: &cloud_claude {media: image document, refused_betas: oauth- mid-conversation-tool-changes, renamed_betas: advanced-tool-use=tool-search-tool-2025-10-19}}
    - {in: [chat], set: {max_tokens_field: max_completion_tokens, also_refuses: top_k}}

- name: vertex
  dialect: gemini
  routes: [*claude]
  listed_as: [google-vertex, google-vertex-anthropic]
  example: https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global
  hosts: [aiplatform.googleapis.com, "*-aiplatform.googleapis.com", aiplatform.*.rep.googleapis.com]
  vertex_urls: true
  quirks:
    - set: {key_header: Authorization}
    - {in: [gemini], set: {web_search: true, also_refuses: text_after_result}}
    - {in: [messages], set: *cloud_claude}
    - {in: [messages], set: {counts_tokens: false, web_search: true, body_version: vertex-2023-10-16, also_refused_betas: context-management}}

- name: local
  dialect: chat
  example: http://127.0.0.1:8080
  free: true

# Servers on the user's own machines.
- {name: llama.cpp, dialect: chat, api_base: "http://127.0.0.1:8080", free: true}
- {name: vllm, dialect: chat, api_base: "http://127.0.0.1:8000", free: true}
- name: lmstudio
  dialect: chat
  api_base: http://127.0.0.1:1234
  free: true
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, function_tools_only: true, unsigned_thinking: true, also_refuses: named_tool, media: image}

# Makers of models. A coding plan is paid by the month, so its seats need no price.
- name: mistral
  dialect: chat
  api_base: https://api.mistral.ai
  models: "*stral*"
  quirks: # it refuses a field that it does not know, and always sends usage
    - set: {thinking: "", also_refuses: free_call_id user_after_tool top_k seed stream_options}
- name: moonshot
  dialect: chat
  api_base: https://api.moonshot.ai
  paths: {messages: /anthropic}
  listed_as: [moonshotai]
  models: kimi-*
  quirks:
    - &like_claude {in: [messages], set: {key_header: Authorization, counts_tokens: false, unsigned_thinking: true}}
    - {in: [chat], set: {thinking: toggle, reasoning_replay: reasoning_content, media: image, also_refuses: top_k thinking_with_forced_tool}}
- name: kimi
  dialect: messages
  api_base: https://api.kimi.com
  paths: {messages: /coding, chat: /coding}
  key_env: [KIMI_API_KEY, KIMI_CODING_API_KEY]
  listed_as: [kimi-for-coding]
  free: true
  quirks: &plain_messages [{in: [messages], set: {counts_tokens: false, unsigned_thinking: true}}]
- name: zai
  dialect: chat
  api_base: https://api.z.ai
  paths: {chat: /api/paas/v4, messages: /api/anthropic}
  key_env: &zai_key [ZAI_API_KEY, ZHIPU_API_KEY]
  models: glm-*
  quirks: &glm [*like_claude, {in: [chat], set: {thinking: toggle, also_refuses: top_k json_schema}}]
- {name: zai-coding, dialect: chat, api_base: "https://api.z.ai", paths: {chat: /api/coding/paas/v4, messages: /api/anthropic}, key_env: *zai_key, listed_as: [zai-coding-plan], free: true, quirks: *glm}
- {name: zhipu, dialect: chat, api_base: "https://open.bigmodel.cn", paths: {chat: /api/paas/v4, messages: /api/anthropic}, listed_as: [zhipuai], quirks: *glm}
- {name: minimax, dialect: messages, api_base: "https://api.minimax.io", paths: {messages: /anthropic}, models: MiniMax-*, quirks: *plain_messages}
- {name: alibaba, dialect: chat, api_base: "https://dashscope-intl.aliyuncs.com", paths: {chat: /compatible-mode}, key_env: [DASHSCOPE_API_KEY], models: qwen*}
- {name: alibaba-coding, dialect: chat, api_base: "https://coding-intl.dashscope.aliyuncs.com", key_env: [ALIBABA_CODING_PLAN_API_KEY], listed_as: [alibaba-coding-plan], free: true}
- {name: xiaomi, dialect: chat, api_base: "https://api.xiaomimimo.com", models: mimo-*, quirks: [{in: [chat], set: {thinking: toggle, reasoning_replay: reasoning_content}}]}

# Hosts of other makers' models.
- {name: groq, dialect: chat, api_base: "https://api.groq.com", paths: {chat: /openai, responses: /openai}, quirks: &no_top_k [{set: {also_refuses: top_k}}]}
- {name: cerebras, dialect: chat, api_base: "https://api.cerebras.ai", quirks: *no_top_k}
- {name: together, dialect: chat, api_base: "https://api.together.ai", hosts: [api.together.ai, api.together.xyz], listed_as: [togetherai]}
- {name: fireworks, dialect: chat, api_base: "https://api.fireworks.ai", paths: {chat: /inference, responses: /inference, messages: /inference}, listed_as: [fireworks-ai]}
- {name: deepinfra, dialect: chat, api_base: "https://api.deepinfra.com", paths: {chat: /v1/openai}}
- {name: nvidia, dialect: chat, api_base: "https://integrate.api.nvidia.com"}
- {name: huggingface, dialect: chat, api_base: "https://router.huggingface.co", key_env: [HF_TOKEN]}
- {name: baseten, dialect: chat, api_base: "https://inference.baseten.co"}
- {name: nebius, dialect: chat, api_base: "https://api.tokenfactory.nebius.com"}
- {name: siliconflow, dialect: chat, api_base: "https://api.siliconflow.com"}
- {name: chutes, dialect: chat, api_base: "https://llm.chutes.ai"}
- {name: synthetic, dialect: chat, api_base: "https://api.synthetic.new", paths: {chat: /openai}}
- {name: venice, dialect: chat, api_base: "https://api.venice.ai", paths: {chat: /api}}
- {name: scaleway, dialect: chat, api_base: "https://api.scaleway.ai", key_env: [SCALEWAY_API_KEY, SCW_SECRET_KEY]}
- {name: vercel, dialect: chat, api_base: "https://ai-gateway.vercel.sh", key_env: [AI_GATEWAY_API_KEY]}
- {name: ollama-cloud, dialect: chat, api_base: "https://ollama.com", key_env: [OLLAMA_API_KEY], free: true, quirks: [{set: {also_refuses: named_tool, media: image}}], over_models: *ollama_stops}
- name: opencode
  dialect: chat
  routes: [*claude, {models: [gpt-*], since: 5, dialect: responses}]
  api_base: https://opencode.ai
  paths: {messages: /zen, chat: /zen, responses: /zen, gemini: /zen/v1}
- {name: opencode-go, dialect: chat, api_base: "https://opencode.ai", paths: {messages: /zen/go, chat: /zen/go}, key_env: [OPENCODE_API_KEY], free: true}
