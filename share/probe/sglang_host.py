"""Times SGLang's frontend on this host's CPU, for one model and one image shape.

aisim-collect runs this under the serving environment's own Python. It uses SGLang's
objects as they are, and loads no weights. The recording goes to standard output,
and everything else to standard error.
"""

from __future__ import annotations

import argparse
import asyncio
import base64
import http.client
import inspect
import io
import itertools
import json
import logging
import os
import platform
import signal
import socket
import statistics
import sys
import threading
import time
import traceback
import uuid
import warnings
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

WARMUPS = 2
HANDOFF_RUNS = 10
SPANS_MIN = 24  # in a level; those at its two ends are not steady
SPANS_PER_WORKER = 6
LEVEL_SECONDS_MIN = 1  # between short spans the clients pause, and fewer are steady
DISTINCT_IMAGES = 4

Span = tuple[int, int]


class Refusal(Exception):
    """What this environment cannot measure, in words for its user."""


class Frontend(Protocol):
    workers: int

    async def process(self) -> Span:
        """Takes one request through the pool, and drops the result."""

    async def hand_off(self) -> dict[str, int]:
        """Takes one request all the way; gives the nanoseconds of each later stage."""


def say(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


def noise_image(args: argparse.Namespace, seed: int) -> str:
    """A data URL of random pixels, as the engines' benchmark clients send."""
    import numpy
    from PIL import Image

    shape = (args.height, args.width, 3)
    pixels = numpy.random.default_rng(seed).integers(0, 256, shape, dtype=numpy.uint8)
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, args.encoding, quality=85)
    return f"data:image/{args.encoding};base64,{base64.b64encode(encoded.getvalue()).decode()}"


class Requests:
    """Bodies for /generate, each with the model's own chat template around it."""

    def __init__(self, args: argparse.Namespace, processor: Any) -> None:
        tokenizer = getattr(processor, "tokenizer", processor)
        words = tokenizer.encode("Describe what you see. " * args.text_tokens)
        text = tokenizer.decode(words[: args.text_tokens], skip_special_tokens=True)
        content = [{"type": "image"}] * args.count + [{"type": "text", "text": text}]
        template = processor if getattr(processor, "chat_template", None) else tokenizer
        self.text = template.apply_chat_template(
            [{"role": "user", "content": content}], tokenize=False, add_generation_prompt=True
        )
        self.count = args.count
        distinct = max(DISTINCT_IMAGES, args.count)
        self.images = itertools.cycle([noise_image(args, seed) for seed in range(distinct)])

    def next(self) -> dict[str, Any]:
        return {
            "rid": uuid.uuid4().hex,
            "text": self.text,
            "image_data": list(itertools.islice(self.images, self.count)),
            "sampling_params": {"max_new_tokens": 1},
        }


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def publish_settings(args: argparse.Namespace, role: str) -> Any:
    """The settings of a server that preprocesses on the CPU, and caches nothing."""
    from sglang.srt.runtime_context import publish
    from sglang.srt.server_args import ServerArgs

    bounds = {key: getattr(args, key) for key in ("min_pixels", "max_pixels")}
    settings = ServerArgs(
        model_path=args.model,
        device="cpu",
        host="127.0.0.1",
        port=free_port(),
        # The Rust frontend uses shared memory only when it has several ranks to reach.
        tp_size=2 if args.frontend == "rust" and args.transport == "shm" else 1,
        image_processor_backend="pil",
        mm_process_config={"image": {key: value for key, value in bounds.items() if value}},
        mm_preprocess_cache_size_mb=0,
        log_level="error",
    )
    publish(settings, role=role)
    return settings


def take_features(request: Any) -> None:
    """What the scheduler's thread does with a request's images before it can queue it."""
    from sglang.srt.managers.mm_utils import unwrap_shm_features

    try:
        from sglang.srt.managers.req_types import MultimodalInputs
    except ImportError:  # before 1.0
        from sglang.srt.managers.schedule_batch import MultimodalInputs

    unwrap_shm_features(request)
    if not MultimodalInputs.from_processor_output(request.mm_inputs).mm_items:
        raise Refusal("SGLang found no image in the request")


class PythonFrontend:
    """The tokenizer manager, with this process in the scheduler's place."""

    def __init__(self, args: argparse.Namespace) -> None:
        import zmq
        from sglang.srt.managers.tokenizer_manager import TokenizerManager
        from sglang.srt.server_args import PortArgs

        settings = publish_settings(args, "tokenizer")
        ports = PortArgs.init_new(settings)
        self.manager = TokenizerManager(settings, ports)
        # A scheduler would tell it these.
        self.manager.max_req_len = self.manager.max_req_input_len = 1 << 24
        if self.manager.mm_processor is None:
            raise Refusal(f"SGLang has no image processor for {args.model}")
        self.workers: int = self.manager.mm_processor.mm_processor_worker_num
        self.requests = Requests(args, self.manager.processor)
        self.inbox = zmq.Context().socket(zmq.PULL)
        self.inbox.connect(ports.scheduler_input_ipc_name)

    async def tokenize(self) -> Any:
        from sglang.srt.managers.io_struct import GenerateReqInput

        request = GenerateReqInput(**self.requests.next())
        request.normalize_batch_and_arguments()
        self.manager._init_req_state(request)
        return await self.manager._tokenize_one_request(request)

    async def process(self) -> Span:
        start = time.perf_counter_ns()
        tokenized = await self.tokenize()
        del self.manager.rid_to_state[tokenized.rid]
        return start, time.perf_counter_ns()

    async def hand_off(self) -> dict[str, int]:
        from sglang.srt.managers.io_struct import sock_recv

        tokenized = await self.tokenize()
        start = time.perf_counter_ns()
        sending = self.manager._send_one_request(tokenized)
        if inspect.isawaitable(sending):
            await sending
        sent = time.perf_counter_ns()
        del self.manager.rid_to_state[tokenized.rid]
        while not self.inbox.poll(0):
            await asyncio.sleep(0.001)
        arrived = time.perf_counter_ns()
        request = sock_recv(self.inbox)
        request.unwrap_pickle_fields()
        take_features(request)
        return {"send_ms": sent - start, "receive_ms": time.perf_counter_ns() - arrived}


class RustFrontend:
    """The embedded server, on a loopback port of its own, with no scheduler behind it."""

    def __init__(self, args: argparse.Namespace) -> None:
        os.environ.update(SGLANG_RUST_SERVER="1", RUST_LOG="error")
        try:
            from sglang.srt.rust_extensions import load_rust_extension
            from sglang.srt.rust_server.multimodal import RustMmProcessor
            from sglang.srt.rust_server.server import RustServer

            load_rust_extension("sglang.srt.rust_extensions._server")
        except (ImportError, RuntimeError) as error:
            raise Refusal(f"this SGLang cannot run the Rust frontend: {error}") from error
        from sglang.srt.configs.model_config import ModelConfig
        from sglang.srt.managers.tokenizer_manager import get_processor_wrapper

        settings = publish_settings(args, "scheduler")
        scheduler = SimpleNamespace(
            server_args=settings,
            model_config=ModelConfig.from_server_args(settings),
            processor=get_processor_wrapper(),
            ps=SimpleNamespace(dp_size=1),
            max_total_num_tokens=1 << 24,
        )
        try:
            self.server = RustServer.launch(scheduler)
        except (AttributeError, RuntimeError) as error:
            raise Refusal(
                f"this SGLang's Rust frontend does not start on its own, as 0.5.19's does: {error}"
            ) from error
        self.port = settings.port
        self.workers: int = RustMmProcessor.AUTO_MM_WORKERS
        self.requests = Requests(args, scheduler.processor)
        self.body = json.dumps(self.requests.next() | {"rid": "#"}).encode().split(b'"#"', 1)
        self.expected: dict[str, asyncio.Future[tuple[int, Any, int]]] = {}
        self.loop = asyncio.get_running_loop()
        threading.Thread(target=self.drain, daemon=True).start()

    def drain(self) -> None:
        try:
            while True:
                self.server.wait_request(1000)
                ready = time.perf_counter_ns()
                for request in self.server.drain(1):
                    result = (ready, request, time.perf_counter_ns() - ready)
                    # The server adds to the id, and sends the scheduler aborts too.
                    if drained := self.expected.pop(request.rid.partition("#")[0], None):
                        self.loop.call_soon_threadsafe(drained.set_result, result)
        finally:
            traceback.print_exc()
            os._exit(1)

    def post(self, rid: str) -> str:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        body = [self.body[0], json.dumps(rid).encode(), self.body[1]]
        headers = {"Content-Type": "application/json", "Content-Length": str(sum(map(len, body)))}
        try:
            connection.request("POST", "/generate", body, headers)
            return connection.getresponse().read().decode()
        finally:
            connection.close()

    async def submit(self) -> tuple[Span, Any, int]:
        rid = uuid.uuid4().hex
        drained = self.expected[rid] = self.loop.create_future()
        start = time.perf_counter_ns()
        reply = asyncio.ensure_future(asyncio.to_thread(self.post, rid))
        either: list[asyncio.Future[Any]] = [drained, reply]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not drained.done():
            raise Refusal(f"the Rust frontend turned the request away: {reply.result()}")
        ready, request, drain_ns = drained.result()
        self.server.server.push_error(request.rid, "only the frontend is being timed")
        return (start, ready), request, drain_ns

    async def process(self) -> Span:
        from sglang.srt.managers.mm_utils import discard_shm_features

        span, request, _ = await self.submit()
        discard_shm_features(request)
        return span

    async def hand_off(self) -> dict[str, int]:
        _, request, drain_ns = await self.submit()
        start = time.perf_counter_ns()
        take_features(request)
        return {"receive_ms": drain_ns + time.perf_counter_ns() - start}


async def time_level(process: Callable[[], Awaitable[Span]], level: int) -> list[Span]:
    """Keeps this many requests in flight."""
    spans: list[Span] = []
    wanted = max(SPANS_MIN, SPANS_PER_WORKER * level)
    until = time.monotonic() + LEVEL_SECONDS_MIN

    async def client() -> None:
        while len(spans) < wanted or time.monotonic() < until:
            spans.append(await process())

    await asyncio.gather(*(client() for _ in range(level)))
    return spans


def cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, "") or platform.processor() or platform.machine()


async def record(args: argparse.Namespace) -> dict[str, Any]:
    from concurrent.futures import ThreadPoolExecutor

    try:
        from sglang.version import __version__ as version
    except ImportError as error:
        raise Refusal(f"{sys.executable} cannot import SGLang: {error}") from error

    say(f"loading SGLang {version}")
    frontend: Frontend = (RustFrontend if args.frontend == "rust" else PythonFrontend)(args)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * frontend.workers))
    for _ in range(WARMUPS):
        await asyncio.gather(*(frontend.process() for _ in range(frontend.workers)))
    levels = {}
    for level in range(1, frontend.workers + 1):
        spans = levels[str(level)] = await time_level(frontend.process, level)
        mean_ms = statistics.mean(end - start for start, end in spans) / 1e6
        say(f"level {level} of {frontend.workers}: {mean_ms:.1f} ms a request")
    runs = [await frontend.hand_off() for _ in range(WARMUPS + HANDOFF_RUNS)][WARMUPS:]
    return {
        "frontend": args.frontend,
        "workers": frontend.workers,
        "levels": levels,
        **{stage: statistics.mean(run[stage] for run in runs) / 1e6 for stage in runs[0]},
        "environment": {
            "cpu": cpu_name(),
            "sglang_version": version,
            "python": platform.python_version(),
        },
        "provenance": {
            "threads": os.cpu_count(),
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "text_tokens": args.text_tokens,
        },
    }


def die_with_parent(parent: int) -> None:
    """A collector that is killed outright cannot stop the probe, or clean up after it."""
    while os.getppid() == parent:
        time.sleep(0.5)
    for segment in Path("/dev/shm").glob(f"sgl*[_-]{os.getpid()}[_-]*"):
        segment.unlink(missing_ok=True)
    os.killpg(os.getpid(), signal.SIGKILL)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--frontend", choices=["python", "rust"], default="python")
    parser.add_argument("--transport", choices=["inline", "shm"], default="shm")
    parser.add_argument("--encoding", choices=["png", "jpeg"], default="png")
    parser.add_argument("--width", type=int, required=True)
    parser.add_argument("--height", type=int, required=True)
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--min-pixels", type=int)
    parser.add_argument("--max-pixels", type=int)
    parser.add_argument("--text-tokens", type=int, default=128)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    # SGLang prints too, so the recording keeps standard output to itself.
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)  # about the GPU kernels that a CPU host lacks
    threading.Thread(target=die_with_parent, args=(os.getppid(),), daemon=True).start()
    status = 0
    try:
        json.dump(asyncio.new_event_loop().run_until_complete(record(args)), output)
    except Refusal as refusal:
        say(str(refusal))
        status = 1
    output.close()
    os._exit(status)  # SGLang's pools and servers have no way to be shut down


if __name__ == "__main__":
    main()
