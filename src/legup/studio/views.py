"""Runs as the page shows them."""

import base64
from collections.abc import Sequence

from legup.report.comparison import grouped, table
from legup.report.triggers import stimulus_png
from legup.runs.run import Run
from legup.storage import Document

MOST_MEMORIES = 500


def brief_view(run: Run) -> Document:
    summary = run.summary()
    plain = {key: summary[key] for key in ("teacher", "seed", "generations", "solved_at")}
    return plain | {"title": run.world, "score": summary["champion_fitness"]}


def run_view(run: Run, since: int) -> Document:
    """`rows` are the history's from generation `since` on. `marks` are [generation, kind], all of them."""
    record = run.record
    events = [(c.generation, c.answer, c.effect) for c in record.consultations]
    events += [(i["generation"], i["lesson"], i.get("effect")) for i in record.interventions if "lesson" in i]
    marks = [
        [at, "stall" if not answer else "kept" if effect and effect["kept"] else "lesson"]
        for at, answer, effect in events
    ]
    marks += [[at, "self"] for at, count in enumerate(run.column("self_help"), 1) if count]
    figures = {
        "Best fitness": run.record.state["champion"]["fitness"] if run.generations else None,
        "Questions": len(record.consultations),
        "Lessons": record.answered,
        "Memories": run.summary()["memories"],
    }
    return {
        "kind": "world",
        "title": run.world,
        "generations": run.generations,
        "total": run.spec.generations,
        "solved_at": run.solved_at,
        "figures": figures,
        "axis": "Fitness",
        "series": ["best", "mean"],
        "since": since,
        "rows": [[row["best"], row["mean"]] for row in record.history[since:]],
        "marks": marks,
    }


def memories_view(run: Run) -> list[Document]:
    return [
        memory.summary() | {"picture": base64.b64encode(stimulus_png(run, memory.cue)).decode()}
        for memory in run.all_memories[-MOST_MEMORIES:]
    ]


def comparison_view(runs: Sequence[Run]) -> Document:
    groups = grouped([run for run in runs if run.generations] or runs)
    curves = {name: [run.best for run in group] for name, group in groups.items()}
    return {"table": table(groups), "curves": curves, "axis": "Best fitness"}
