"""The calls that start or carry on a run. With the teacher "human", they open the studio around it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from legup.runs import training
from legup.runs.opening import applicable
from legup.runs.record import GAME_METHOD, Record
from legup.runs.run import OwnFunctions, PathLike, Run, open_run
from legup.runs.spec import read_config
from legup.runs.teachers import HUMAN
from legup.worlds.catalog import WorldLike

if TYPE_CHECKING:
    from legup.runs.game_run import GameRun

_STUDIO = ("wait", "inbox", "participant", "full_speed", "port", "browser")
_OWN = ("world", "progress", "activations", "similarity")


def _split(arguments: dict[str, Any]) -> dict[str, Any]:
    """Take the studio's options out of the arguments."""
    return {key: value for key in _STUDIO if (value := arguments.pop(key, None)) is not None}


def _is_human(teacher: Any) -> bool:
    return isinstance(teacher, str) and teacher.strip().lower() == HUMAN


def train(world: WorldLike, **arguments: Any) -> Run:
    """Train in a world, asking `teacher` when stalled, and save the run to `out` or a fresh path under runs/.

    The arguments are teacher, out, config, progress, memories, start_from, activations and similarity; the settings in
    docs/commands.md, such as seed, population and generations; and for teacher="human", those in docs/studio.md.
    """
    options, teacher = _split(arguments), arguments.get("teacher")
    if teacher is None and arguments.get("config"):
        teacher = read_config(Path(arguments["config"])).get("teacher")
    if not _is_human(teacher):
        return training.train(world, **arguments)
    return _in_studio(
        lambda **changes: training.train(world, **arguments | changes), arguments | {"world": world}, options
    )


def resume(path: PathLike, **arguments: Any) -> "Run | GameRun":
    """Carry a run on to `generations` in all.

    The other arguments are teacher, lessons, keep_going, workers and cache; and the user's own world, progress,
    activations and similarity, if the run used any. A game takes rounds, teacher, lessons, workers and the user's own
    player and against.
    """
    if Record.load(Path(path)).header.get("method") == GAME_METHOD:
        from legup.runs.playing import resume_game

        return resume_game(path, **applicable(resume_game, arguments))
    options = _split(arguments)
    arguments = applicable(training.resume, arguments)
    if not _is_human(arguments.get("teacher") or open_run(path).spec.teacher):
        return training.resume(path, **arguments)
    return _in_studio(lambda **changes: training.resume(path, **arguments | changes), arguments, options)


def _in_studio(start: Any, arguments: dict[str, Any], options: dict[str, Any]) -> Run:
    from legup.studio.attended import attended
    from legup.studio.host import StudioOptions
    from legup.studio.library import OwnCode

    own = {key: arguments.get(key) for key in _OWN}

    def carry(run: Run | None, more: int, teacher: Any, watch: Any) -> Run:
        if run is None:
            return start(teacher=teacher, watch=watch)
        total, keep_going = run.generations + more, run.solved_at is not None or None
        return training.resume(run.path, generations=total, keep_going=keep_going, teacher=teacher, watch=watch, **own)

    code = OwnCode(own["world"], own["progress"], OwnFunctions(own["activations"], own["similarity"]))
    return attended(carry, StudioOptions.checked(options), code, arguments.get("watch"))
