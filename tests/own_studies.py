"""Code that a user's study names."""

import os
import time
from pathlib import Path

import legup


def touchy(question):
    """Raises in one run, and takes its whole process down in another, until there is a file that says otherwise."""
    if not Path("mended").exists():
        if question.seed == 2:
            raise RuntimeError("the cable <b>fell</b> out")
        if question.seed == 4:
            os._exit(9)
    return [0] * len(question.histories)


def logged(question):
    """Asked once in a run. It notes the run and the process, and holds up those from the seed in the file `hold`."""
    folder = Path(os.environ["STUDY_LOG"])
    (folder / f"{question.seed}-{os.getpid()}-{time.time_ns()}.began").touch()
    while (folder / "hold").exists() and question.seed >= int((folder / "hold").read_text()):
        time.sleep(0.02)
    return [question.seed % 2] * len(question.histories)


def begun(folder):
    """The seed and the process of each run that `logged` has seen."""
    return [tuple(map(int, path.name.split("-")[:2])) for path in Path(folder).glob("*.began")]


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def repeatable(study):
    """All of a study's results but the times."""
    tables = legup.Study(study).runs(), legup.Study(study).curves()
    return [[{key: value for key, value in row.items() if key != "seconds"} for row in table] for table in tables]


ONE_QUESTION = """
games = ["chicken"]
seeds = 40
[settings]
player = "ga-basic"
against = "q-learning"
rounds = 5000
[conditions.taught]
teacher = "own_studies:logged"
"""
