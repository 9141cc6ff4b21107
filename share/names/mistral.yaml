# Published models that have the shape of a file in share/models: see docs/reference/names.md.
mistralai/Mistral-7B-v0.3: mistralai/Mistral-7B-Instruct-v0.3
mistralai/Mixtral-8x22B-Instruct-v0.1: {like: mistralai/Mixtral-8x22B-v0.1, vocab_size: 32768}
mistralai/Mixtral-8x7B-Instruct-v0.1: mistralai/Mixtral-8x7B-v0.1
mistralai/Mistral-7B-Instruct-v0.2:
  like: mistralai/Mistral-7B-Instruct-v0.3
  vocab_size: 32000
mistralai/Mistral-7B-v0.1:
  like: mistralai/Mistral-7B-Instruct-v0.3
  vocab_size: 32000
  sliding_window: 4096
mistralai/Mistral-7B-Instruct-v0.1: mistralai/Mistral-7B-v0.1
