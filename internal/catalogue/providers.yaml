# The values of a seat's provider key. Provider, in catalogue.go, explains each key of a row.
- name: anthropic
  dialect: messages
  api_base: https://api.anthropic.com
  hosts: [api.anthropic.com]
  models: claude-*
  own_clients: [messages]

- name: openai
  dialect: responses
  api_base: https://api.openai.com
  hosts: [api.openai.com, "*.api.openai.com"]
  models: gpt-*
  own_clients: [chat, responses]
  quirks:
    - &openai_chat {in: [chat], set: {max_tokens_field: max_completion_tokens, system_anywhere: true, also_refuses: top_k, media: image image_url document audio}}

- name: gemini
  dialect: gemini
  api_base: https://generativelanguage.googleapis.com
  hosts: [generativelanguage.googleapis.com]
  paths: {chat: /v1beta/openai}
  models: gemini-*
  own_clients: [gemini]
  quirks:
    - {in: [chat], set: {also_refuses: top_k}}

- name: openrouter
  dialect: chat
  api_base: https://openrouter.ai
  hosts: [openrouter.ai, "*.openrouter.ai"]
  paths: {messages: /api, chat: /api, responses: /api}
  models: "*/*"
  adapts: [chat, responses, gemini]
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, stateless: true}
    - in: [chat]
      set: {system_anywhere: true, thinking: object, efforts: none minimal low medium high xhigh, media: image image_url document document_url audio}

- name: xai
  dialect: chat
  api_base: https://api.x.ai
  hosts: [api.x.ai, "*.api.x.ai"]
  models: grok-*
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, function_tools_only: true, also_refuses: top_k}
    - {in: [chat], set: {system_anywhere: true, output_excludes_reasoning: true}}

- name: deepseek
  dialect: chat
  api_base: https://api.deepseek.com
  hosts: [api.deepseek.com]
  paths: {messages: /anthropic}
  models: deepseek-*
  quirks:
    - set: {counts_tokens: false, function_tools_only: true, stateless: true, unsigned_thinking: true, also_refuses: top_k}
    - {in: [chat], set: {reasoning_replay: reasoning_content, thinking: toggle}}

- name: ollama
  dialect: chat
  api_base: http://127.0.0.1:11434
  hosts: [ollama.com]
  free: true
  truncates: true
  quirks:
    - set: {key_header: Authorization, counts_tokens: false, function_tools_only: true, stateless: true, unsigned_thinking: true, also_refuses: named_tool, media: image}

- name: azure
  dialect: responses
  example: https://RESOURCE.openai.azure.com
  hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"]
  paths: {messages: /anthropic, chat: /openai, responses: /openai}
  quirks:
    - {in: [chat, responses], set: {key_header: Api-Key}}
    - *openai_chat

- name: bedrock
  dialect: chat
  messages_for: [claude-*]
  example: https://bedrock-mantle.us-east-1.api.aws
  hosts: [bedrock-mantle.*.api.aws]
  paths: {messages: /anthropic, chat: /openai, responses: /openai}
  quirks:
    - set: {key_header: Authorization, counts_tokens: false}
    - {in: [messages], set: {media: image document}}
    - {in: [chat], set: {max_tokens_field: max_completion_tokens, also_refuses: top_k}}

- name: vertex
  dialect: gemini
  messages_for: [claude-*]
  example: https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global
  hosts: [aiplatform.googleapis.com, "*-aiplatform.googleapis.com", aiplatform.*.rep.googleapis.com]
  vertex_urls: true
  quirks:
    - set: {key_header: Authorization}
    - {in: [messages], set: {counts_tokens: false, body_version: vertex-2023-10-16, media: image document}}

- name: local
  dialect: chat
  example: http://127.0.0.1:8080
  free: true
