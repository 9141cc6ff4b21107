# Published models that have the shape of a file in share/models: see docs/reference/names.md.

# Fine-tunes, which are assumed to keep the shape and the weight type of their base.
openai/gpt-oss-safeguard-20b: openai/gpt-oss-20b
openai/gpt-oss-safeguard-120b: openai/gpt-oss-120b
