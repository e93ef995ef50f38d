"""The look that all figures share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
INK, FAINT = "#22223b", "#b9b9c6"
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "legend.frameon": False,
}


@contextmanager
def canvas(width: float = 8.6, height: float = 3.4) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained").add_subplot()


def picture(axes: Axes, kind: str = "svg") -> bytes:
    """Call inside `canvas`."""
    out, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure
    figure.savefig(out, format=kind, dpi=150, metadata={"Date": None, "Creator": None} if kind == "svg" else None)
    return out.getvalue()
