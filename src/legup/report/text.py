"""Keeping the user's text as text in CSV and LaTeX."""

import csv
import io
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "\u2212": "$-$", "\u2013": "--"},  # a row's first [ or * would belong to \\
}
_LIGATURES = ("--", "''", ",,")


def as_text(value: Any) -> Any:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def csv_line(cells: Iterable[Any]) -> str:
    """NaN is an empty cell."""
    out = io.StringIO()
    csv.writer(out).writerow([as_text(cell) if cell == cell else None for cell in cells])
    return out.getvalue()


def as_latex(text: str) -> str:
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return "".join(_LATEX.get(char, char) + "{}" * (char + after in _LIGATURES) for char, after in pairwise(line + " "))
