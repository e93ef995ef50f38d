"""Figures of training: fitness, with the lessons marked, and species."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from legup.report.canvas import COLOURS, FAINT, INK, canvas, picture
from legup.runs.run import Run


def _label(axes: Axes, y: str) -> None:
    axes.set(xlabel="Generation", ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(x=0.01)


def _mark_lessons(axes: Axes, run: Run, kept: bool, **style: object) -> None:
    at = [c.generation for c in run.consultations if c.answer and c.effect and c.effect["kept"] == kept]
    if at:
        axes.plot(at, [run.best[generation - 1] for generation in at], linestyle="", **style)  # type: ignore[arg-type]


def fitness_figure(run: Run) -> bytes:
    with canvas() as axes:
        x, dot = np.arange(1, run.generations + 1), "o" if run.generations == 1 else ""
        axes.plot(x, run.best, color=COLOURS[0], linewidth=2, marker=dot, label="best")
        axes.plot(x, run.mean, color=COLOURS[5], marker=dot, label="mean")
        _mark_lessons(axes, run, True, marker="^", color=COLOURS[1], markersize=8, label="lesson, kept")
        _mark_lessons(axes, run, False, marker="x", color=INK, label="lesson, not kept")
        if at := np.flatnonzero(run.column("self_help")).tolist():
            axes.plot(x[at], np.take(run.best, at), "o", color=COLOURS[2], markersize=5, label="helped itself")
        if run.solved_at:
            axes.axvline(run.solved_at, color=COLOURS[2], linestyle=":", label="solved")
        _label(axes, "Fitness")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=6)
        return picture(axes)


def comparison_figure(groups: Mapping[str, Sequence[Run]]) -> bytes:
    """Each run as a thin line, and each group's mean as a thick one. A run that has ended keeps its last value."""
    length = max(run.generations for runs in groups.values() for run in runs)
    with canvas(height=4.2) as axes:
        for (name, runs), colour in zip(groups.items(), cycle(COLOURS)):
            for run in runs:
                axes.plot(range(1, run.generations + 1), run.best, color=colour, linewidth=0.7, alpha=0.35)
                _mark_lessons(axes, run, True, marker="^", color=colour, markersize=4, alpha=0.6)
            mean = np.mean([np.pad(run.best, (0, length - run.generations), "edge") for run in runs], axis=0)
            axes.plot(range(1, length + 1), mean, color=colour, linewidth=2.6, label=f"{name} (mean of {len(runs)})")
        if any(run.memories for runs in groups.values() for run in runs):
            axes.plot([], [], "^", color=INK, markersize=4, label="lesson, kept")
        _label(axes, "Best fitness")
        axes.legend(loc="lower right")
        return picture(axes)


def species_figure(run: Run) -> bytes:
    spans: dict[int, list[tuple[int, int, int]]] = {}
    for generation, species in enumerate(run.column("species"), 1):
        below = 0
        for name, size in species:
            spans.setdefault(name, []).append((generation, below, below + size))
            below += size
    with canvas(height=2.4) as axes:
        for span, colour in zip(spans.values(), cycle((*COLOURS[:6], FAINT))):
            x, low, high = np.array(span).repeat(2, axis=0).T
            axes.fill_between(
                x + np.tile([-0.5, 0.5], len(span)),
                low,
                high,
                facecolor=colour,
                edgecolor="white",
                linewidth=0.4,
                alpha=0.8,
            )
        _label(axes, "Genomes, by species")
        axes.margins(0)
        return picture(axes)
