"""Choosing the moment of the champion's episode to ask about."""

from collections.abc import Iterator

import numpy as np

from legup.memories.memory import Memories
from legup.memories.recall import NOTHING, Recall
from legup.worlds.lesson import Trace, runs_of


def buffered_moment(trace: Trace, buffer: float) -> int:
    """The first frame at which the champion is within `buffer` of its best (thesis, 5.4.1)."""
    return min(int((trace.progress >= trace.progress.max() - buffer).argmax()), len(trace.actions) - 1)


def recallable_moment(trace: Trace, buffer: float, lesson_frames: int, memories: Memories, failures: int) -> int:
    """A frame near the buffered one whose view is new in the episode, so that a memory made there fires just there.

    Each failure at this stall moves on to another: mostly further back, since the last came too late to help.
    """
    peak = int(trace.progress.argmax())
    wanted = max(buffered_moment(trace, buffer), peak - lesson_frames // 2)
    starts, _ = runs_of(trace.stimuli[:-1])
    recall = Recall(trace.stimuli[starts], memories.similarity, memories.threshold)

    def new_views(indices: range) -> Iterator[int]:
        return (int(starts[i]) for i in indices if recall(trace.stimuli[starts[i]], among=i) == NOTHING)

    split, first, last = np.searchsorted(starts, [wanted, peak - lesson_frames, wanted + lesson_frames], "right")
    earlier, later = list(new_views(range(split - 1, first - 1, -1))), list(new_views(range(split, last)))
    choices = [*earlier[:1], *earlier[2:7:2], *later[:1], *earlier[1:7:2], *earlier[7:], *later[1:]] or [0]
    return choices[failures % len(choices)]
