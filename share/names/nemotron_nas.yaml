# Published models that have the shape of a file in share/models: see docs/reference/names.md.
nvidia/Llama-3_3-Nemotron-Super-49B-v1_5: nvidia/Llama-3_3-Nemotron-Super-49B-v1
