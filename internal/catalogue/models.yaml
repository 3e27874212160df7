# What a family of models needs from some version on, whoever serves it. Rule, in rule.go, explains each key.
# Later rules lie over earlier ones, so a model newer than this file gets the rules of the newest that it knows.
- in: [messages]
  models: [claude-*]
  rules:
    - {set: {also_refuses: root_union}}
    - {since: 3, before: 4.8, set: {also_refuses: system_message}}
    - {since: 4.8, before: 5.5, models: [claude-sonnet-*, claude-haiku-*], set: {also_refuses: system_message}}
    - {since: 3, models: [claude-3*], set: {default_max_tokens: 4096}}
    - {since: 3, set: {thinking: disabled, efforts: ""}}
    - {since: 3.5, models: [claude-3*], set: {default_max_tokens: 8192}}
    - {since: 3.7, set: {default_max_tokens: 32000, thinking: enabled disabled}}
    - {since: 4.1, set: {also_refuses: top_p_with_temperature}}
    - {since: 4.5, models: [claude-opus-*], set: {efforts: low medium high}}
    - {since: 4.6, set: {thinking: adaptive enabled disabled, efforts: low medium high max, also_refuses: prefill}}
    - {since: 4.7, set: {thinking: adaptive disabled, efforts: low medium high xhigh max, also_refuses: temperature top_p top_k}}
    - {since: 5, models: &always_thinking [claude-fable-*, claude-mythos-*], set: {thinking: adaptive}}
    - {since: 5.1, models: *always_thinking, set: {also_refuses: forced_tool}}
    - {since: 5.5, models: [claude-opus-*], set: {thinking: adaptive, also_refuses: forced_tool}}
    - {since: 5.5, models: [claude-sonnet-*], set: {thinking: adaptive between_tools, also_refuses: forced_tool}}
    - {since: 5.6, models: [claude-sonnet-*], set: {thinking: adaptive}}

- in: [chat, responses]
  rules:
    - {models: [gpt-3*, gpt-4*], set: {thinking: "", efforts: ""}}
    - models: [o1*, o3*, o4*]
      set: &reasoner {max_tokens_field: max_completion_tokens, thinking: effort, also_refuses: temperature top_p top_k presence_penalty frequency_penalty stop n}
    - models: [gpt-*]
      rules:
        - {since: 5, set: {<<: *reasoner, efforts: minimal low medium high}}
        - {since: 5.1, set: {efforts: none low medium high}}
        - {since: 5.2, set: {efforts: none low medium high xhigh}}
        - {since: 5.4, set: {also_refuses: tool_effort}}
        - {since: 5.6, set: {efforts: none low medium high xhigh max}}
        - {since: 6, set: {efforts: low medium high xhigh max}}
    - models: [grok-*]
      rules:
        - {since: 4, set: &no_effort {thinking: "", efforts: "", also_refuses: presence_penalty frequency_penalty stop}}
        - {since: 4.3, set: {thinking: effort, efforts: none low medium high}}
        - {since: 4.5, set: {efforts: low medium high}}
        - {models: [grok-4.20*, grok-4-20*, grok-build*, grok-code*, "*-non-reasoning*"], set: *no_effort} # 4.20 came before 4.3
    - {models: [qwen3.8*, qwen-3.8*], set: {efforts: low medium xhigh}} # its chat template fails on any other
- {since: 5.6, models: [gpt-*], tools_need_responses: true} # in Chat, tools would cost it the reasoning that it does by default
- {models: [gpt-*-codex*, gpt-*-pro*, o1-pro*, o3-pro*], needs_responses: true}

- in: [gemini]
  models: [gemini-*]
  rules:
    - {since: 1, set: {thinking: ""}}
    - {since: 2.5, set: {thinking: budget}}
    - {since: 2.5, models: [gemini-*flash*], set: {efforts: none minimal low medium high}}
    - {since: 3, set: {thinking: level budget, efforts: low high}}
    - {since: 3.1, set: {efforts: low medium high}}
    - {since: 3, models: [gemini-*flash*], set: {efforts: minimal low medium high}}
    - {since: 3.6, set: {also_refuses: prefill}}
    - {since: 3.7, set: {efforts: low medium high}}
    - {since: 4, set: {thinking: level, efforts: low medium high}}
    - {since: 4, models: [gemini-*neon*], set: {also_refuses: presence_penalty frequency_penalty temperature top_p top_k}} # it ignores the last three, and the caller should know
- {in: [chat, responses], since: 3.6, models: [gemini-*], everywhere: true, set: {also_refuses: prefill}}
- {since: 2.5, models: [gemini-*], everywhere: true, set: {max_output: 65536}}

# Mistral, Devstral, Codestral, Mixtral and the rest: the rules are their tokenizer's, so every server has them.
- {models: ["*stral*", "*xtral*"], everywhere: true, set: {also_refuses: free_call_id user_after_tool, system_anywhere: false}}
