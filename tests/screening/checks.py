"""Runs a search through the pipeline, and judges its winner from outside."""

import copy
import json
import resource
import subprocess
from dataclasses import dataclass
from typing import Any

Tree = dict[str, Any]

BUYING = ["min_gpus", "cost"]  # the targets that people buy GPUs on
OTHER_SEEDS = range(1001, 1006)
SEEDS_TO_HOLD = 4
LONGER = 10
# A capacity is the very edge, where half of all runs fail. It must hold this near to it.
SHARE_OF_CAPACITY = 0.95
ALL_OFFERED = 0.99  # the share of good requests that counts as serving the whole rate
MEANS = {"ttft_ms": "mean_ttft_ms", "itl_ms": "mean_tpot_ms", "e2e_ms": "mean_e2e_latency_ms"}


class PipelineError(Exception):
    pass


@dataclass
class Ranking:
    reports: list[Tree]  # best first
    cpu_seconds: float

    def qualified(self) -> list[Tree]:
        return [report for report in self.reports if report["status"] == "feasible"]

    def score(self) -> float | None:
        """The winner's, or the area under a front. None if nothing qualifies."""
        reports = self.qualified()
        if not reports:
            return None
        if reports[0]["search"]["target"] != "pareto":
            return float(reports[0]["score"])
        area = slower = 0.0
        for report in reports:
            if report.get("pareto"):
                per_user = report["metrics"]["mean_output_token_throughput_per_user"]
                area += report["score"] * (per_user - slower)
                slower = per_user
        return area


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rank(config: Tree) -> Ranking:
    # aisim-score also exits with 1 when nothing qualifies.
    script = """aisim-compile - | aisim-trace | aisim-replay | aisim-score
        [[ ${PIPESTATUS[*]} == "0 0 0 "[01] ]]"""
    start = cpu_seconds()
    run = subprocess.run(
        ["bash", "-c", script], input=json.dumps(config), capture_output=True, text=True
    )
    records = map(json.loads, run.stdout.splitlines())
    reports = [record for record in records if record["type"] == "report"]
    if run.returncode or not reports:
        raise PipelineError(run.stderr.strip())
    return Ranking(reports, cpu_seconds() - start)


def loss(best: float | None, found: float | None) -> float:
    """The share of the best score that was lost. It is all of it if only one has a winner."""
    if best == found:
        return 0
    if best is None or found is None:
        return 1
    return (best - found) / abs(best or found)


def longer_run(winner: Tree, seed: int) -> Tree:
    config: Tree = copy.deepcopy(winner["config"])
    traffic = config["traffic"]
    traffic["source"]["seed"] = seed
    traffic["stop"] = {key: LONGER * value for key, value in traffic["stop"].items()}
    load = traffic["load"]
    if load["type"] == "capacity":
        rate = SHARE_OF_CAPACITY * winner["metrics"]["capacity_rps"]
        load |= {"type": "poisson", "requests_per_second": rate}
        traffic["stop"] = {"requests": LONGER * winner["metrics"]["num_requests"]}
    if load["type"] == "poisson":
        load["seed"] = seed
    return config


def qualifies(report: Tree, goal: Tree) -> bool:
    """Works the goal out from a prediction's metrics, beside the verdict of aisim-score."""
    metrics = report["metrics"]
    sla = report["config"].get("evaluation", {}).get("sla", {})
    share = metrics.get("goodput_completed_requests", 0) / metrics["num_requests"]
    load = report["config"]["traffic"]["load"]
    offered = load.get("requests_per_second", metrics["request_throughput_rps"])
    needed_share = goal["constraints"].get("min_goodput_rps", 0) / offered
    if needed_share <= 1:
        needed_share = min(needed_share, ALL_OFFERED)
    strict = goal["strict_sla"] or goal["target"] in BUYING
    return (
        report.get("status", "feasible") == "feasible"
        and share >= max(needed_share, sla.get("attainment", 0))
        and not (strict and any(metrics[MEANS[key]] > sla[key] for key in MEANS if key in sla))
    )


def holds(winner: Tree) -> bool:
    """Whether a winner on synthetic traffic qualifies in longer runs under other seeds."""
    passed = 0
    for seed in OTHER_SEEDS:
        passed += qualifies(rank(longer_run(winner, seed)).reports[0], winner["search"])
        if passed == SEEDS_TO_HOLD:
            return True
    return False
