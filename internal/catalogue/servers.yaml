# The values of a seat's quirks.server. A provider of the same name has these quirks too.
llama.cpp: {function_tools_only: true, stateless: true, unsigned_thinking: true, also_refuses: named_tool, media: image image_url}
vllm: {key_header: Authorization, function_tools_only: true, stateless: true, unsigned_thinking: true, media: image image_url}
mlx: {default_max_tokens: 32000, also_refuses: named_tool, thinking: "", media: ""} # its own default limit is tiny
