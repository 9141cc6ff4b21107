"""The valid inputs that are changed, and the programs that read each."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import programs
import yaml  # type: ignore[import-untyped]

HERE = Path(__file__).resolve().parent
CONFIGS = yaml.safe_load((HERE / "configs.yaml").read_text())
SHARE = HERE.parent.parent / "share"
STORED = HERE.parent / "stored"
CASES = HERE.parent / "fuzz" / "cases"

SCORE = ["aisim-score --allow-truncated"]
REPLAY = ["aisim-replay --allow-truncated", *SCORE]
TRACE = ["aisim-trace", *REPLAY]
# Standard input is first kept as a file, for each format in turn.
RENDER = ["cat >in; for f in json table markdown html; do aisim-score in --format $f || exit; done"]
MODELS = [
    "Qwen--Qwen3.5-35B-A3B",
    "moonshotai--Kimi-K2.5",
    "google--gemma-3-4b-it",
    "OpenGVLab--InternVL3-8B",
]
MODELS += [
    "Qwen--Qwen2.5-VL-7B-Instruct",
    "deepseek-ai--DeepSeek-V3.2",
    "meta-llama--Llama-4-Scout-17B-16E-Instruct",
]
# The files that AISIM_PATH can replace, and a model whose prediction reads each.
DATA_FILES = {
    "families/qwen3_vl": "Qwen/Qwen3-VL-8B-Instruct",
    "families/gemma3": "google/gemma-3-4b-it",
    "families/internvl": "OpenGVLab/InternVL3-8B",
    "families/qwen3_5_text": "Qwen/Qwen3.5-27B",
    "power/h200_sxm": "Qwen/Qwen3-VL-8B-Instruct",
    "serving/ranges": "Qwen/Qwen3-VL-8B-Instruct",
    "drafts/drafts": "Qwen/Qwen3.5-27B --set engine.speculation.kind=mtp",
    "names/mine": "someone/Mine",
    "schemes/weights": "someone/Qwen3-VL-8B-Instruct-AWQ",
}
# In place of files that share/ lacks, or whose first and last entries no prediction here reads.
OWN_DATA = {
    "names/mine": "someone/Mine: {like: Qwen/Qwen3-VL-8B-Instruct, max_position_embeddings: 4096}",
    "schemes/weights": """schemes: [{words: [awq], publishers: [someone], is: AWQ weights,
        keys: {quantization_config: {quant_method: awq, bits: 4, group_size: 128}}}]""",
}
# The configurations that are also written as a script and a manifest, and read back.
LAUNCHED = ("offload-", "draft-schedule", "draft-tree", "video", "context", "state", "upkeep-hpa")
# A number that is not part of a name, a path or an address.
NUMBER = re.compile(r"(?<![\w./-])(\d+(?:\.\d+)?)(?![\w./-])")
TRAFFIC = "traffic={source: {output_tokens: 4%s}, load: {concurrency: 2}, stop: {requests: 3}}"
IMAGES = ", images: {width: 512, height: 512}"

IMAGE_PAIR = [{"id": 1, "width": 64, "height": 64}, {"tokens": 9}]
REQUEST = {"type": "request", "input_tokens": 200, "output_tokens": 4, "session_id": 1}
REQUESTS = [
    {"type": "workload", "concurrency": 2},
    REQUEST
    | {"id": 0, "arrival_ms": 1, "images": IMAGE_PAIR, "hash_ids": [1, 2], "block_size": 64},
    REQUEST | {"delay_ms": 1, "extends": True, "cancel_ms": 900},
    REQUEST
    | {"session_id": 2, "request_id": 1, "arrival_ms": 2, "hash_ids": [1, 3], "block_size": 64},
    {"type": "end"},
]
ROWS = [
    {"timestamp": ms, "input_length": 100, "output_length": 4, "hash_ids": [1, ms]} for ms in (0, 5)
]
LOG = """timestamp_ms,input_tokens,output_tokens,cached_tokens,ttft_ms,latency_ms
1000,400,4,256,70,900
3000,600,3,512,80,700
"""
RUNS = "prediction,weight,ttft_ms,tpot_ms,request_throughput\nrun.yaml,2,50,10,4\n"
# Kernels that are long enough for a reading of power.
TABLE_HEADER = "framework,version,device,op_name,kernel_source,%s,latency,power\n"
TABLE_ROW = "SGLang,1,NVIDIA H200,%s,any,bfloat16,%s,%.3f,500\n"
GEMMS = [TABLE_HEADER % "gemm_dtype,m,n,k"] + [
    TABLE_ROW % ("gemm", f"{m},32768,16384", max(0.35, m / 600))
    for m in (*range(1, 25), *range(512, 16384, 512))
]
ATTENTION = [
    TABLE_HEADER
    % "attn_dtype,kv_cache_dtype,batch_size,isl,step,num_heads,num_key_value_heads,head_dim"
] + [
    TABLE_ROW % ("generation_attention", f"bfloat16,{batch},1,8192,32,8,128", batch / 100)
    for batch in range(64, 88)
]


def lines(records: list[Any]) -> str:
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def records(text: str) -> list[Any]:
    return [json.loads(line) for line in text.splitlines()]


def flags(options: dict[str, Any]) -> str:
    """For xargs."""
    return " ".join(
        f"--{k} {'x'.join(map(str, v)) if isinstance(v, list) else v}" for k, v in options.items()
    )


@dataclass
class Subject:
    name: str
    tree: Any
    commands: list[str]
    write: Callable[[Any], str] = lines
    damaged: bool = False  # not only its numbers are changed
    spared: tuple[str, ...] = ()  # keys whose members another subject changes


def in_text(name: str, text: str, commands: list[str]) -> Subject:
    """For input that is no tree, such as a script. A number's key shows what precedes it."""
    pieces = NUMBER.split(text)
    between, numbers = pieces[::2], pieces[1::2]
    tree = {
        f"{i}:{between[i][-32:]!r}": float(number) if "." in number else int(number)
        for i, number in enumerate(numbers)
    }

    def write(changed: dict[str, Any]) -> str:
        return "".join(f"{a}{b}" for a, b in zip(between, [*changed.values(), ""], strict=True))

    return Subject(name, tree, commands, write)


def furnish(folder: Path) -> None:
    """Writes the files that subjects name."""
    (folder / "trace.jsonl").write_text(lines(ROWS))
    shutil.copy(CASES / "traces" / "weka.jsonl", folder)
    (folder / "run.yaml").write_text(yaml.safe_dump(CONFIGS["windows"]))
    (folder / "attention.csv").write_text("".join(ATTENTION))
    shutil.copytree(STORED, folder / "stored")


def output_of(commands: list[str], text: str, folder: Path) -> str:
    outcome = programs.run(commands, text, folder)
    if not outcome.output:
        raise SystemExit(f"{commands}: {outcome.refusal}{outcome.fault}")
    return outcome.output


def of_config(name: str, config: Any, folder: Path) -> Iterator[Subject]:
    # A search replays all the requests, of which there may be 10^12, inside aisim-compile.
    spared: tuple[str, ...] = ("stop",) if "optimization" in config else ()
    yield Subject(
        f"config/{name}", config, ["aisim-compile", *TRACE], yaml.safe_dump, spared=spared
    )
    is_recorded = config["traffic"]["source"].get("type") == "trace"
    for emit in () if is_recorded else ("estimate", "memory"):
        command = f"aisim-compile --emit {emit}"
        yield Subject(f"{emit}/{name}", config, [command], yaml.safe_dump, spared=spared)
    spec = output_of(["aisim-compile | sed -n 1p"], yaml.safe_dump(config), folder)
    # A capacity takes many replays, so "trtllm" changes the same engine under a plain load.
    spared = ("engine",) if name == "trtllm-capacity" else ()
    yield Subject(f"spec/{name}", records(spec), TRACE, damaged=True, spared=spared)
    (folder / f"{name}.json").write_text(spec)
    if name in ("sglang", "vllm-experts", "split-native"):
        yield Subject(
            f"requests/{name}",
            REQUESTS,
            [f"{REPLAY[0]} --spec {name}.json --timeline timeline", *SCORE],
        )
    if name in ("trtllm-capacity", "split-analytical", "search"):
        run = records(output_of(TRACE[:-1], spec, folder))
        yield Subject(f"results/{name}", [*run[:3], run[-1]], RENDER, spared=("engine",))
        report = records(output_of(SCORE, lines(run), folder))
        yield Subject(
            f"report/{name}", report + json.loads(json.dumps(report)), RENDER, spared=("config",)
        )
    if name in ("upkeep-hpa", "scenarios"):
        run = records(output_of(["aisim-compile", *TRACE[:-1]], yaml.safe_dump(config), folder))
        yield Subject(f"results/{name}", run, RENDER, spared=("engine", "config"))
        report = records(output_of(SCORE, lines(run), folder))
        yield Subject(f"report/{name}", report, RENDER, damaged=True, spared=("config",))


def of_launch(name: str, config: Any, folder: Path) -> Iterator[Subject]:
    read = f"cat >in; aisim-compile --from-launch @in --hardware {config['engine']['hardware']}"
    draft = "--set engine.speculation.draft_model_path=someone/draft" if "draft" in name else ""
    for emit in ("launch", "kubernetes"):
        command = f"aisim-compile --emit {emit} {draft}"
        yield Subject(f"{emit}/{name}", config, [command], yaml.safe_dump)
        text = output_of([f"{command} | grep -v '^ *#'"], yaml.safe_dump(config), folder)
        yield in_text(f"{emit}/{name}/read", text, [read])


def of_files() -> Iterator[Subject]:
    def compile_with(options: str, images: bool = True) -> list[str]:
        traffic = TRAFFIC % (IMAGES if images else "")
        return [f"cat >in; aisim-compile --backend sglang --set '{traffic}' {options}", *TRACE]

    for name in MODELS:
        model = json.loads((SHARE / "models" / f"{name}.json").read_text())
        layout = "--tp 8" if "Kimi" in name or "DeepSeek" in name else "--tp 2"
        commands = compile_with(
            f"--model ./in --hardware b300_sxm {layout}", "vision_config" in model
        )
        yield Subject(f"model/{name}", model, commands, json.dumps)
    gpu = yaml.safe_load((SHARE / "hardware" / "h200_sxm.yaml").read_text())
    small = "--model Qwen/Qwen3-VL-8B-Instruct"
    yield Subject(
        "hardware/h200", gpu, compile_with(f"{small} --tp 2 --hardware ./in"), yaml.safe_dump
    )
    table = json.loads((STORED / "host.json").read_text())
    profile = "--set 'engine.workers.aggregated.host_profile={path: in, interpolate: true}'"
    yield Subject(
        "host/stored", table, compile_with(f"{small} --hardware h200_sxm {profile}"), json.dumps
    )
    fits = records((STORED / "fits.jsonl").read_text())
    commands = compile_with(f"{small} --hardware h200_sxm")
    commands[0] = "mkdir -p fits; export AISIM_PATH=.; " + commands[0].replace(
        ">in", ">fits/h200_sxm.jsonl"
    )
    yield Subject("fits/stored", fits, commands)
    for name, model in DATA_FILES.items():
        path = f"data/{name}.yaml"
        commands = compile_with(f"--hardware h200_sxm --model {model}")
        commands[0] = (
            f"rm -rf data; install -D /dev/stdin {path}; export AISIM_PATH=data; {commands[0]}"
        )
        text = OWN_DATA.get(name) or (SHARE / f"{name}.yaml").read_text()
        tree = json.loads(json.dumps(yaml.safe_load(text)))
        yield Subject(f"data/{name}", tree, commands, yaml.safe_dump, damaged=True)
    for name in ("scaled", "keda"):
        documents = list(yaml.safe_load_all((CASES / "launch" / f"{name}.yaml").read_text()))
        command = (
            f"cat >in; aisim-compile --from-launch @in --hardware h200_sxm --set '{TRAFFIC % ''}'"
        )
        yield Subject(
            f"manifest/{name}", documents, [command, *TRACE], yaml.safe_dump_all, damaged=True
        )


def of_traces() -> Iterator[Subject]:
    then = [f"{REPLAY[0]} --spec sglang.json", *SCORE]
    for path in sorted((CASES / "traces").glob("*.jsonl")):
        rows = records(path.read_text())
        command = "cat >in; aisim-trace --import in"
        load = " --concurrency 2" if path.stem == "applied-compute" else ""  # it has no times
        yield Subject(f"rows/{path.stem}", rows, [command + load, *then], damaged=True)
        yield Subject(f"rows/{path.stem}/stats", rows, [f"{command} --stats"])
        if path.stem in ("gateway", "otlp"):
            yield Subject(f"rows/{path.stem}/measured", rows, [f"{command} --measured", *RENDER])
    yield Subject(
        "rows/mooncake", ROWS, ["aisim-trace --import -", f"{REPLAY[0]} --spec sglang.json", *SCORE]
    )
    yield Subject("rows/stats", ROWS, ["aisim-trace --import - --stats"])


def of_flags() -> Iterator[Subject]:
    lengths = {"requests": 3, "input-tokens": 8, "output-tokens": 2, "seed": 1, "image": [64, 64]}
    then = [f"{REPLAY[0]} --spec sglang.json", *SCORE]
    for name, options, command, rest in (
        ("open", lengths | {"rate": 2}, "aisim-trace", then),
        ("closed", lengths | {"concurrency": 2}, "aisim-trace", then),
        (
            "import",
            {"block-size": 64, "speedup": 2, "image": [64, 64]},
            "aisim-trace --import trace.jsonl",
            then,
        ),
        ("peak", {"peak": 1}, "aisim-trace --import trace.jsonl", then),
        ("lanes", {"lanes": 1}, "aisim-trace --import weka.jsonl", then),
        (
            "compile",
            {"tp": 1, "replicas": 1},
            "aisim-compile --model Qwen3-8B --hardware h200_sxm",
            TRACE,
        ),
        ("score", {"gpus": 1, "top": 1}, "aisim-score stored/bench.json", []),
    ):
        yield Subject(f"flags/{name}", options, [f"{command} $(cat)", *rest], flags)


def of_measurements() -> Iterator[Subject]:
    for path in sorted((CASES / "clients").iterdir()):
        yield in_text(f"client/{path.stem}", path.read_text(), RENDER)
    yield Subject("client/vllm", [json.loads((STORED / "bench.json").read_text())], RENDER)
    score = {"accuracy": 0.9, "num_requests": 200, "task": "gsm8k"}
    yield Subject("quality", [score], ["cat >in; aisim-score stored/bench.json --quality in"])
    yield in_text("log/csv", LOG, ["cat >in; aisim-trace --import in --measured", *RENDER])
    yield in_text("calibrate", RUNS, ["cat >in; aisim-collect calibrate --runs in -o mine.yaml"])

    header, first, *others = GEMMS
    for fit in ("kernels", "power"):
        command = (
            f"{{ cat; printf '{''.join(others)}'; }} >in; "
            f"aisim-collect {fit} in attention.csv -o out"
        )
        yield in_text(f"table/{fit}", header + first, [command])


def all_subjects(folder: Path) -> Iterator[Subject]:
    configs = json.loads(json.dumps(CONFIGS))  # without aliases
    for name, config in configs.items():
        yield from of_config(name, config, folder)
        if name.startswith(LAUNCHED):
            yield from of_launch(name, config, folder)
    yield from of_files()
    yield from of_traces()
    yield from of_flags()
    yield from of_measurements()
