"""What guidance is worth in Super Mario Bros, with the simulated teacher `search`.

Needs the game (docs/emulators.md). It takes hours, so runs are kept in FOLDER and carried on from there.
Usage: mario_learning.py FOLDER SEEDS CONDITION...
A condition is default@LEVEL, carried@LEVEL (with the memories of default@1-1), unguided@1-1 or thesis@1-1.
"""

import sys
from pathlib import Path

import numpy as np

import legup

GENERATIONS = 150
SETTINGS = {
    "default": {"teacher": "search", "lessons": 10},
    "carried": {"teacher": "search", "lessons": 10},
    "unguided": {"preset": "thesis"},
    "thesis": {"preset": "thesis", "teacher": "search", "answer_rate": 1 / 3},
}
SCROLL_LAG = 112
"""The thesis's fitness is the scroll, which a running Mario leads by this many pixels."""
MARKS = (400, 600, 800, 1000, 1200, 1400)


def run_of(folder, condition, seed):
    (kind, level), path = condition.split("@"), folder / f"{condition}-{seed}.legup"
    if path.exists():
        run = legup.open(path)
        return run if run.solved_at or run.generations == GENERATIONS else legup.resume(path)
    memories = run_of(folder, "default@1-1", seed) if kind == "carried" else ()
    return legup.train(f"mario:{level}", seed=seed, out=path, memories=memories, **SETTINGS[kind])


def mean_curve(runs, column):
    """As scroll. A run that has finished keeps its last value."""
    curves = [np.pad(run.column(column), (0, GENERATIONS - run.generations), "edge") for run in runs]
    return (np.array(curves) - SCROLL_LAG).clip(0).mean(axis=0)


def report(condition, runs):
    print(f"\n{condition}, seeds 1 to {len(runs)}")
    summaries = [run.summary() | {"best": round(max(run.best))} for run in runs]
    for key in ("solved_at", "best", "asked", "answered", "self_help", "world_steps", "teacher_steps", "seconds"):
        print(f"  {key:14}", *(f"{summary[key]!s:>9}" for summary in summaries))
    best, mean = (mean_curve(runs, column) for column in ("best", "mean"))
    reached = {mark: int((best >= mark).argmax()) + 1 if best.max() >= mark else None for mark in MARKS}
    slopes = [np.polyfit(np.arange(GENERATIONS), curve, 1)[0].round(2) for curve in (best, mean)]
    rates = [round((max(run.best) - run.best[0]) / run.generations, 1) for run in runs]
    print(f"  gain for each generation played: {rates}")
    print(f"  Table 6.1: {reached}\n  Table 6.3: best {slopes[0]}, mean {slopes[1]}", flush=True)


if __name__ == "__main__":
    where, seeds, *conditions = sys.argv[1:]
    for name in conditions:
        report(name, [run_of(Path(where), name, seed) for seed in range(1, int(seeds) + 1)])
