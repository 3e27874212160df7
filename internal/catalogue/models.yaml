# What a family of models needs from some version on, whoever serves it. Rule, in rule.go, explains each key.
# Later rules lie over earlier ones, so a model newer than this file gets the rules of the newest that it knows.
- in: [messages]
  models: [claude-*]
  rules:
    - {since: 3, models: [claude-3*], set: {default_max_tokens: 4096}}
    - {since: 3, set: {thinking: disabled, efforts: ""}}
    - {since: 3.5, models: [claude-3*], set: {default_max_tokens: 8192}}
    - {since: 3.7, set: {default_max_tokens: 32000, thinking: enabled disabled}}
    - {since: 4.1, set: {also_refuses: top_p_with_temperature}}
    - {since: 4.5, models: [claude-opus-*], set: {efforts: low medium high}}
    - {since: 4.6, set: {thinking: adaptive enabled disabled, efforts: low medium high max, also_refuses: prefill}}
    - {since: 4.7, set: {thinking: adaptive disabled, efforts: low medium high xhigh max, also_refuses: temperature top_p top_k}}
    - {since: 5, models: [claude-fable-*], set: {thinking: adaptive}}
    - {since: 5.1, models: [claude-fable-*], set: {also_refuses: forced_tool}}
    - {since: 5.5, models: [claude-opus-*], set: {thinking: adaptive, also_refuses: forced_tool}}
    - {since: 5.5, models: [claude-sonnet-*], set: {thinking: adaptive between_tools, also_refuses: forced_tool}}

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
        - {since: 6, set: {efforts: low medium high xhigh max}}
    - {since: 4, models: [grok-*], set: {thinking: "", efforts: "", also_refuses: presence_penalty frequency_penalty stop}}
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
    - {since: 4, set: {thinking: level, efforts: low medium high}}
    - {since: 4, models: [gemini-*neon*], set: {also_refuses: presence_penalty frequency_penalty prefill temperature top_p top_k}} # it ignores the last three, and the caller should know
