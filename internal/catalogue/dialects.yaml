# What to assume of a server when only its dialect is known. Every other rule lies over these.
# In all these files, set takes the keys of a seat's quirks, and writes a list as plain words, which is quicker to load.
- in: [messages]
  set: {key_header: X-Api-Key, default_max_tokens: 32000, cache_markers: true, counts_tokens: true,
    thinking: adaptive enabled disabled, efforts: low medium high xhigh max, media: image image_url document document_url}
- in: [chat]
  set: {key_header: Authorization, max_tokens_field: max_tokens, thinking: effort, efforts: low medium high, media: image image_url}
- in: [responses]
  set: {key_header: Authorization, system_anywhere: true, counts_tokens: true, thinking: effort, efforts: low medium high, media: image image_url document document_url}
- in: [gemini]
  set: {key_header: X-Goog-Api-Key, schema_field: parametersJsonSchema, counts_tokens: true,
    thinking: level budget, efforts: low medium high, media: image image_url document document_url audio video file}
