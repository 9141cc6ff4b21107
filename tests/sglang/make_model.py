"""Builds a Qwen3-VL folder without weights, for hosts that cannot download one.

The image processor is the real one, with the checkpoint's published settings. The
tokenizer is a stand-in that makes a token of each byte.

usage: make_model.py FOLDER
"""

import json
import sys
from pathlib import Path

from tokenizers import pre_tokenizers
from transformers import Qwen2Tokenizer, Qwen3VLConfig

SPECIAL = {
    "vision_start": "<|vision_start|>",
    "vision_end": "<|vision_end|>",
    "image": "<|image_pad|>",
    "video": "<|video_pad|>",
}
PATCHES = {
    "patch_size": 16,
    "temporal_patch_size": 2,
    "merge_size": 2,
    "image_mean": [0.5, 0.5, 0.5],
    "image_std": [0.5, 0.5, 0.5],
    "processor_class": "Qwen3VLProcessor",
}
PROCESSORS = {
    "preprocessor_config.json": {
        "image_processor_type": "Qwen2VLImageProcessorFast",
        "size": {"shortest_edge": 65536, "longest_edge": 16777216},
    },
    "video_preprocessor_config.json": {
        "video_processor_type": "Qwen3VLVideoProcessor",
        "size": {"shortest_edge": 4096, "longest_edge": 25165824},
    },
}
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}"
    "{% if part.type == 'text' %}{{ part.text }}"
    "{% else %}<|vision_start|><|image_pad|><|vision_end|>{% endif %}"
    "{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)


def main():
    folder = Path(sys.argv[1])
    models = Path(__file__).resolve().parents[2] / "share/models"
    sizes = json.loads((models / "Qwen--Qwen3-VL-8B-Instruct.json").read_text())

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Qwen2Tokenizer(vocab={byte: i for i, byte in enumerate(alphabet)}, merges=[])
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>", *SPECIAL.values()], special_tokens=True)
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)

    ids = {f"{name}_token_id": tokenizer.convert_tokens_to_ids(SPECIAL[name]) for name in SPECIAL}
    Qwen3VLConfig(
        architectures=["Qwen3VLForConditionalGeneration"],
        text_config=sizes["text_config"],
        vision_config=sizes["vision_config"] | {"out_hidden_size": 4096},
        **ids,
    ).save_pretrained(folder)
    for name, settings in PROCESSORS.items():
        (folder / name).write_text(json.dumps(PATCHES | settings))


main()
