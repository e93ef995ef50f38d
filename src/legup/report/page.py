"""The report: one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from legup.errors import InputError
from legup.networks.networks import Anatomy, Networks
from legup.report.comparison import grouped, table, teacher_in_words, typical
from legup.report.curves import comparison_figure, fitness_figure, species_figure
from legup.report.network import network_figure
from legup.report.replay import gif
from legup.report.triggers import stimulus_png
from legup.runs.record import new_file, refuse_existing
from legup.runs.run import Run
from legup.version import __version__
from legup.worlds.catalog import ProgressLike, WorldLike
from legup.worlds.platformer.physics import SPAN

_MOST_MEMORIES = 60


def _embedded(content: bytes, kind: str = "svg+xml") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _details(name: str, run: Run, world: WorldLike | None, progress: ProgressLike) -> dict[str, Any]:
    try:
        replay, why_not = _embedded(gif(run, world, progress), "gif"), ""
    except InputError as error:
        replay, why_not = "", str(error)
    network = Networks(run.standing.genome, Anatomy(run.senses.inputs, run.actions.outputs))[0]
    layout: Any = (SPAN, ("left", "right", "jump")) if run.record.header["world"]["level"] else ()
    return {
        "name": name,
        "run": run,
        "summary": run.summary(),
        "memories": [
            (memory.summary(), _embedded(stimulus_png(run, memory.cue), "png"))
            for memory in run.all_memories[-_MOST_MEMORIES:]
        ],
        "replay": replay,
        "why_no_replay": why_not,
        "fitness": _embedded(fitness_figure(run)),
        "species": _embedded(species_figure(run)),
        "network": _embedded(network_figure(network, *layout)),
    }


def write_report(
    runs: Sequence[Run], path: Path, world: WorldLike | None = None, progress: ProgressLike = None
) -> None:
    """Compare the runs, and show the typical one of each group in full. `world` and `progress` are for the replays."""
    refuse_existing(path)
    groups = grouped(runs)
    pages = Environment(loader=PackageLoader("legup.report"), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {"number": "{:,.5g}".format, "count": "{:,}".format, "teacher": teacher_in_words}
    page = pages.get_template("training.html").render(
        title=", ".join(dict.fromkeys(run.world for run in runs)),
        table=table(groups),
        comparison=_embedded(comparison_figure(groups)) if len(runs) > 1 else "",
        details=[_details(name, typical(group), world, progress) for name, group in groups.items()],
        runs=[run.summary() | {"file": run.path.name} for run in runs],
        version=__version__,
    )
    new_file(path, page.encode())
