"""Draws a search that is small enough to exhaust. Equal seeds give equal searches."""

from pathlib import Path
from random import Random
from typing import Any

import traces
from checks import BUYING, Tree

PRICES = {"a100_sxm": 1.7, "h100_sxm": 2.5, "h200_sxm": 3.2, "b200_sxm": 5.5}
# The requests a second, of 1,500 tokens each, that keep roughly one H100 busy.
TEXT_MODELS = {
    "Qwen/Qwen3-8B": 16,
    "Qwen/Qwen3-14B": 9,
    "Qwen/Qwen3-32B": 4,
    "Qwen/Qwen3-30B-A3B": 12,
    "google/gemma-3-12b-it": 9,
}
VISION_MODELS = {"Qwen/Qwen3-VL-8B-Instruct": 6, "Qwen/Qwen2.5-VL-7B-Instruct": 5}
ROUTERS = ["round_robin", "least_loaded", "cache_aware", "kv_router"]
TARGETS = BUYING * 5 + [
    "throughput",
    "throughput_per_gpu",
    "goodput",
    "goodput_per_gpu",
    "throughput_per_user",
    "ttft",
    "e2e_latency",
    "cost_per_token",
    "pareto",
]


def some(dice: Random, values: list[Any], most: int) -> Tree:
    return {"choices": dice.sample(values, dice.randint(1, most))}


def workers(dice: Random, split: bool, vision: bool) -> Tree:
    def role(tokens: list[int], sequences: list[int]) -> Tree:
        scheduler = {"max_sequences": some(dice, sequences, 1 if split else 2)}
        if tokens:
            scheduler["max_batched_tokens"] = some(dice, tokens, 1 if vision else 2)
        return {"parallelism": {"attention_data": 1}, "scheduler": scheduler}

    if split:
        return {"prefill": role([4096, 16384], [1, 4, 32]), "decode": role([], [16, 64, 256])}
    roles = {"aggregated": role([2048, 8192, 16384], [8, 32, 256])}
    if vision and dice.random() < 0.6:
        roles["encoder"] = {"replicas": {"choices": [0, 1, 2]}}
    return roles


def synthetic_source(dice: Random, vision: bool) -> Tree:
    source: Tree = {
        "input_tokens": dice.choice(
            [1500, {"uniform": [500, 2500]}, {"lognormal": {"mean": 1500, "std": 2000}}]
        ),
        "output_tokens": dice.choice([20, {"lognormal": {"mean": 40, "std": 40}}]),
        "seed": dice.randrange(1000),
    }
    if vision:
        source["input_tokens"] = 200
        identity = dice.choice(["unique", {"pool": 4}, {"pool": 64}])
        source["images"] = {"width": 896, "height": 896, "count": 2, "identity": identity}
    elif dice.random() < 0.25:
        source |= {"input_tokens": {"uniform": [3000, 5000]}, "cached_prefix_tokens": 2500}
    return source


def traffic(dice: Random, rate: float, vision: bool, buys: bool, trace: Path) -> Tree:
    """A search that buys a fleet has one load; another may search it too."""
    kind = dice.choices(
        ["trace", "poisson", "concurrency"], [6, 2 if buys else 1, 0.5 if buys else 4]
    )[0]
    if kind == "trace":
        shape = "images" if vision else dice.choice(["bursts", "ramp", "tails", "prefixes"])
        traces.write(shape, dice.randrange(1000), trace)
        source: Tree = {"type": "trace", "format": "jsonl", "paths": [trace.name]}
        if vision:
            source["images"] = {"width": 768, "height": 768}
        load: Tree = {"type": "trace_timestamps", "speedup": round(rate / traces.RATE, 2)}
        return {"source": source, "load": load}
    if kind == "poisson":
        load = {"requests_per_second": rate, "burstiness": dice.choice([0.2, 0.5, 1])}
    else:
        load = {"concurrency": some(dice, [8, 16, 32, 64], 1 if buys else 2)}
    return {
        "source": synthetic_source(dice, vision),
        "load": {"type": kind} | load,
        "stop": {"requests": 200},
    }


def narrow(dice: Random, search: Tree) -> None:
    """On an open synthetic load every candidate that may qualify needs a long run."""
    search["engine"]["backend"]["choices"][1:] = []
    for role in search["engine"]["workers"].values():
        for limit in role.get("scheduler", {}).values():
            limit["choices"][1:] = []
    search["router"] = {"policy": some(dice, ROUTERS, 2)}


def twist(dice: Random, search: Tree) -> None:
    """Adds a domain or a limit of a kind that few searches have."""
    engine, load = search["engine"], search["traffic"]["load"]
    limits = search["optimization"]["constraints"]
    front = next(iter(engine["workers"].values()))
    match dice.randrange(8):
        case 0:
            front["kv_cache"] = {"prefix_caching": {"choices": [False, True]}}
        case 1:
            front["kv_cache"] = {"capacity": {"memory_fraction": {"choices": [0.6, 0.85]}}}
        case 2:
            front["parallelism"] = {"pipeline": {"choices": [1, 2]}}
        case 3:
            search["evaluation"]["sla"]["max_itl_ms"] = dice.choice([150, 400])
        case 4:
            limits |= {"whole_nodes": True, "max_candidate_gpus": 8}
        case 5 if "prefill" in engine["workers"]:
            engine["kv_transfer"] = {"bandwidth_gb_per_second": dice.choice([2, 5])}
        case 6 if "speedup" in load and search["optimization"]["target"] not in BUYING:
            load["speedup"] = {"choices": [load["speedup"] / 2, load["speedup"]]}
        case _ if "speedup" in load:
            load["speedup"] = round(1.5 * load["speedup"], 2)
            limits["max_candidate_gpus"] = 10 if "prefill" in engine["workers"] else 20


def draw(seed: int, trace: Path) -> Tree:
    """If the search replays a trace, this writes it, and the search names it without a folder."""
    dice = Random(seed)
    target = dice.choice(TARGETS)
    buys = target in BUYING
    vision = dice.random() < 0.2
    split = not vision and dice.random() < 0.35
    model, rate = dice.choice(list((VISION_MODELS if vision else TEXT_MODELS).items()))
    hardware = some(dice, list(PRICES), 2 if target.startswith("cost") else 1)
    backends = ["vllm", "sglang"] if vision else ["vllm", "sglang", "trtllm"]
    sla = {
        "ttft_ms": dice.choice([600, 1000, 2500]),
        "itl_ms": dice.choice([30, 50, 100]),
        "attainment": dice.choice([0.8, 0.9, 0.95]),
    }
    if not buys and dice.random() < 0.4:
        del sla["attainment"]
    search: Tree = {
        "engine": {
            "model": model,
            "hardware": hardware,
            "backend": some(dice, backends, 1 if split else 2),
            "workers": workers(dice, split, vision),
        },
        "traffic": traffic(dice, round(rate * dice.uniform(1, 3.5), 1), vision, buys, trace),
        "evaluation": {
            "sla": sla,
            "cost": {"gpu_hour": {name: PRICES[name] for name in hardware["choices"]}},
        },
        "optimization": {
            "target": target,
            "strict_sla": dice.random() < 0.3,
            "constraints": {"max_candidate_gpus": dice.randint(5, 8)},
        },
        # With the usual number of trials, a search this small might just list its candidates.
        "optimizer": {"max_trials": 36 if target == "pareto" else 3},
    }
    if search["traffic"]["load"]["type"] == "poisson":
        narrow(dice, search)
    elif dice.random() < 0.6:
        twist(dice, search)
    return search
