# Published models that have the shape of a file in share/models: see docs/reference/names.md.
MiniMaxAI/MiniMax-M2: MiniMaxAI/MiniMax-M2.5
MiniMaxAI/MiniMax-M2.1: MiniMaxAI/MiniMax-M2.5
nvidia/MiniMax-M2.5-NVFP4: MiniMaxAI/MiniMax-M2.5
nvidia/MiniMax-M2.7-NVFP4: {like: MiniMaxAI/MiniMax-M2.7, max_position_embeddings: 196608}
