"""What the benchmarks share: one core, timing, and printing ratios."""

import os
import time
from collections.abc import Callable


def use_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several goes, which is the one least disturbed."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def compare(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    verdict = f"target {target:g}x" + ("" if theirs / ours >= target else ", MISSED") if target else ""
    print(f"{work:52} legup {ours:9.3g} s  {peer:12} {theirs:9.3g} s  {theirs / ours:7.1f}x  {verdict}", flush=True)
