"""What a run file holds, and its one writer."""

import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from legup import storage
from legup.errors import InputError
from legup.guidance.consultation import Consultation
from legup.storage import Document
from legup.version import __version__

_KIND = "run"
GAME_METHOD = "guided_ga"
"""The header's method in a run of a repeated game."""
RUNS = Path("runs")

# What commands rely on in a file, as `storage.check_form` takes it. Those who restore a part check the rest of it.
MEMORIES_FORM = {"taught": list, "retired": [int], "durations": 1, "actions": 2, "triggers": 1}
_NUMBER = int | float
_ASKED = {"generation": int, "seconds": _NUMBER, "teacher_steps": int}
_EFFECT = {"kept": bool, "before": _NUMBER, "after": _NUMBER}
_TRAINING_FORM = {
    "header": {
        "spec": dict,
        "world": {
            **{"name": str, "own": bool, "hold": int, "goal": object, "shares_state": bool, "fingerprint": str},
            **dict.fromkeys(("level", "progress"), str | None),
        },
        "memories": MEMORIES_FORM,
        "own_activations": [str],
        "origin": dict | None,
        "resumed_at": ([int],),
    },
    "state": {
        "memories": MEMORIES_FORM,
        "ledger": 2,
        "champion": (dict.fromkeys(("fitness", "mean_return", "goal_rate"), _NUMBER),),
        "stall": {"floor": _NUMBER | None, "record": _NUMBER, "generations": int},
        **{"unmeasured": bool, "failures": int, "answered": list, "solved_at": int | None, "digest": str},
    },
    "history": [
        dict.fromkeys(("best", "mean", "best_return", "champion", "seconds"), _NUMBER)
        | dict.fromkeys(("decisions", "world_steps", "rehearsal_steps", "self_help"), int)
        | {"species": [[int]]}
    ],
    "consultations": [
        _ASKED
        | {"question": dict.fromkeys(("fitness", "frame", "progress"), _NUMBER)}
        | {"answer": ({"start": int, "actions": 2, "frames": 1},), "effect": (_EFFECT,), "notes": (dict,)}
    ],
    "interventions": [{"generation": int, "retire": (int,), "restore": (int,), "lesson": (dict,), "effect": (dict,)}],
}
_GAME_FORM = {
    "header": {"spec": dict},
    "state": {"digest": str, "early": 2, "match": {"now": int, "counts": 2, "players": 1}},
    "history": [{"seconds": _NUMBER}],
    "consultations": [
        _ASKED
        | {"question": {"trial": int, "seat": int, "window": int, "positions": [int], "split": list}}
        | {"answer": ({"actions": [int | None]},), "notes": (dict,)}
    ],
    "interventions": [{"generation": int}],
}


@dataclass
class Record:
    header: Document
    """What was asked for: the method, its spec, and whatever else the run needs to stand alone."""
    state: Document
    """The method's state after the last generation of the history."""
    history: list[Document] = field(default_factory=list)
    consultations: list[Consultation] = field(default_factory=list)
    """The last may have been answered after `state` was taken."""
    interventions: list[Document] = field(default_factory=list)
    """What the user did to the run, each with its `generation`. `state` includes those that have an `effect`."""

    @property
    def answered(self) -> int:
        """Lessons given, asked for or not."""
        offered = sum("lesson" in intervention for intervention in self.interventions)
        return offered + sum(consultation.answer is not None for consultation in self.consultations)

    def save(self, path: Path) -> None:
        consultations = [vars(consultation) for consultation in self.consultations]
        storage.write(path, _KIND, vars(self) | {"consultations": consultations, "version": __version__})

    @classmethod
    def load(cls, path: Path) -> "Record":
        stored = storage.read(path, _KIND)
        with storage.reading(path):
            game = stored["header"]["method"] == GAME_METHOD
            storage.check_form(stored, _GAME_FORM if game else _TRAINING_FORM)
            begun = stored["state"]["match"]["now"] if game else stored["state"]["champion"]
            if bool(stored["history"]) != bool(begun):
                raise ValueError("its history does not match its state")
            consultations = [Consultation(**consultation) for consultation in stored["consultations"]]
            return cls(stored["header"], stored["state"], stored["history"], consultations, stored["interventions"])


def fresh_path(name: str, suffix: str = ".legup") -> Path:
    label = re.sub(r"[^\w-]+", "-", Path(name).name.removesuffix(".txt")).strip("-")[:60]
    return RUNS / f"{label}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}{suffix}"


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists, and legup never overwrites. Choose another --out, or remove it.")


def new_file(path: Path, content: bytes) -> None:
    refuse_existing(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _lock_of(path: Path) -> FileLock:
    real = path.resolve()
    return FileLock(real.with_name(f".{real.name}.lock"), blocking=False)


def is_running(path: Path) -> bool:
    lock = _lock_of(path)
    with suppress(OSError):
        try:
            if Path(lock.lock_file).exists():
                lock.acquire()
                lock.release()
        except Timeout:
            return True
    return False


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold a run's file against other processes. The system lets go of it if this one is killed."""
    real = path.resolve()
    new_folders = [folder for folder in real.parents if not os.path.lexists(folder)]
    lock = _lock_of(path)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=True, timeout=0.2)  # a studio may be looking whether it is held
    except Timeout:
        raise InputError(f"Another process is writing {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()  # only if nothing came to be written in it
