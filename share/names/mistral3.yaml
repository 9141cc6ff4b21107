# Published models that have the shape of a file in share/models: see docs/reference/names.md.
mistralai/Mistral-Small-3.2-24B-Instruct-2506: mistralai/Mistral-Small-3.1-24B-Instruct-2503
