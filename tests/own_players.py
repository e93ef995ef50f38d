"""Players and teachers of repeated games, as a user would write them."""

import os
import signal
from pathlib import Path


def moody(turn):
    turn.notes["grudge"] = turn.notes.get("grudge", 0) * 0.9 + (turn.last is not None and turn.last[1] == "defect")
    return "defect" if turn.rng.random() < turn.notes["grudge"] / 10 else "cooperate"


def echo(question):
    return [history[-1][1] for history in question.histories]


def echo_then_die(question):
    """Killed once, while the second seat is being asked."""
    if (question.generation, question.seat) == (8, 1) and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return echo(question)
