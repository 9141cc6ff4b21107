# Published models that have the shape of a file in share/models: see docs/reference/names.md.
OpenGVLab/InternVL3-14B-hf: OpenGVLab/InternVL3-14B
OpenGVLab/InternVL3-2B-hf: OpenGVLab/InternVL3-2B
OpenGVLab/InternVL3-38B-hf: OpenGVLab/InternVL3-38B
OpenGVLab/InternVL3-78B-hf: OpenGVLab/InternVL3-78B
OpenGVLab/InternVL3-8B-hf: OpenGVLab/InternVL3-8B
