"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from legup.errors import InputError

RunFile = Annotated[Path, Argument(metavar="RUN", help="A run file.", show_default=False)]
World = Annotated[
    str, Argument(metavar="WORLD", help="platformer, platformer:N, a level's .txt file, a Gymnasium id or module:id.")
]
OwnWorld = Annotated[str | None, Option("--world", metavar="MODULE:ID", help="Your environment, if the run used one.")]
Progress = Annotated[
    str | None, Option(metavar="MODULE:FUNCTION", help="Your measure of progress, which is then the fitness.")
]
WorldArgs = Annotated[
    list[str] | None, Option("--world-arg", metavar="KEY=VALUE", help="An argument for the environment; repeatable.")
]
Teacher = Annotated[
    str | None, Option(help="none, search, sloppy, bad, random, agent:RUN, or your own as module:function.")
]
Lessons = Annotated[int | None, Option(help="Stop asking after this many lessons.")]
KeepGoing = Annotated[bool, Option("--keep-going", help="Do not stop when solved.")]
Workers = Annotated[int | None, Option(help="How many cores play episodes. The result is the same.")]
NoCache = Annotated[bool, Option("--no-cache", help="Simulate every step. The result is the same.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def world_arguments(pairs: list[str] | None) -> dict[str, Any] | None:
    """A value that reads as JSON is that, in which True, False and None count too. Any other is text."""
    arguments = {}
    for pair in pairs or []:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"--world-arg takes KEY=VALUE, not {pair!r}.")
        try:
            arguments[key] = json.loads({"true": "true", "false": "false", "none": "null"}.get(text.lower(), text))
        except (ValueError, RecursionError):
            arguments[key] = text
    return arguments or None
