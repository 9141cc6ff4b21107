# Published models that have the shape of a file in share/models: see docs/reference/names.md.
microsoft/Phi-3-mini-128k-instruct:
  {like: microsoft/Phi-3-mini-4k-instruct, max_position_embeddings: 131072, sliding_window: null}
microsoft/Phi-3.5-mini-instruct: microsoft/Phi-3-mini-128k-instruct

# These are taken to keep the layers of the models that they were trained from.
microsoft/Phi-4-reasoning: {like: microsoft/phi-4, max_position_embeddings: 32768}
microsoft/Phi-4-reasoning-plus: microsoft/Phi-4-reasoning
microsoft/Phi-4-mini-reasoning: microsoft/Phi-4-mini-instruct
