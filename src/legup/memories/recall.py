"""Finding the memory whose trigger is like the present stimulus (thesis, 2.4.3 and Equation 5.2)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from legup.arrays import Array
from legup.jit import Callback, call_back, kernel

Similarity = str | Callable[[Array, Array], float]
"""Either "angle", "distance", or a function of two stimuli that is 0 when they are alike and grows as they differ."""

NOTHING = -1


class Triggers(NamedTuple):
    points: Array
    """(memories, inputs), of length 1 if `by_angle`."""
    by_angle: bool
    limit: float
    """The threshold: as a squared distance between points, unless the function is the user's."""
    own: int
    """The address of the callback for the user's function, or 0."""
    present: Array
    """(inputs,) scratch for the stimulus, which the callback reads too."""


class Recall:
    """Triggers, ready for kernels. Each thread needs its own."""

    def __init__(self, stimuli: Array, similarity: Similarity, threshold: float) -> None:
        points, present = stimuli.astype(np.float64), np.zeros(stimuli.shape[1])
        self._callback, limit = None, threshold**2
        if callable(similarity):
            self._callback, limit = Callback(lambda i, _: similarity(present.copy(), points[int(i)].copy())), threshold
        elif similarity == "angle":
            points /= np.maximum(np.sqrt((points**2).sum(axis=1, keepdims=True)), 1e-300)
            limit = (2 * math.sin(min(threshold, math.pi) / 2)) ** 2 + 1e-24  # the chord; the rest is for rounding
        own = self._callback.address if self._callback else 0
        self.triggers = Triggers(points, similarity == "angle", limit, own, present)

    def __call__(self, stimulus: Array, among: int | None = None) -> int:
        """The nearest trigger within the threshold, of all or of the first `among`; or NOTHING."""
        nearest = recall(self.triggers._replace(points=self.triggers.points[:among]), stimulus)
        self.reraise()
        return nearest

    def reraise(self) -> None:
        if self._callback:
            self._callback.reraise()


@kernel
def recall(triggers: Triggers, stimulus: Any) -> int:
    """Of equally near triggers, the last. Two all-zero views are alike, and at a right angle to all others."""
    present, length = triggers.present, 0.0
    for i in range(len(present)):
        present[i] = stimulus[i]
        length += present[i] * present[i]
    scale = 1.0 / math.sqrt(length) if triggers.by_angle and length else 1.0
    nearest, least = NOTHING, triggers.limit
    for memory in range(len(triggers.points)):
        point, apart = triggers.points[memory], 0.0
        if triggers.own:
            apart = call_back(triggers.own, float(memory), 0.0)
        else:
            overlap = 0.0
            for i in range(len(point)):
                apart += (present[i] * scale - point[i]) ** 2
                overlap += present[i] * point[i]
                if apart > least:
                    break
            if triggers.by_angle and overlap == 0.0 and 0.0 < apart <= least:
                apart = 2.0
        if apart <= least:
            nearest, least = memory, apart
    return nearest
