"""From a teacher's answer to a record, and from the record to a memory."""

import operator
from typing import Any

import numpy as np

from legup.errors import InputError
from legup.memories.memory import Memory
from legup.memories.training import train_response
from legup.methods.play_settings import Guidance
from legup.networks.genes import join
from legup.storage import Document
from legup.worlds.lesson import Lesson, Question, runs_of

PART_LIMIT = 2000


def transcribe(question: Question, answer: Any) -> Document | None:
    """A Lesson or a list of actions, as `start`, `actions` (parts, width) and `frames` (parts,). None if empty."""
    lesson = answer if isinstance(answer, Lesson) else Lesson(answer)
    try:
        if len(lesson.actions) == 0:
            return None
        vectors = question.world.actions.vectors(lesson.actions)
        frames = [1] * len(vectors) if lesson.frames is None else list(map(operator.index, lesson.frames))
        start = question.frame if lesson.start is None else operator.index(lesson.start)
    except (InputError, TypeError) as error:
        raise InputError(
            f"The teacher answered {answer!r:.80}. It should give a list of actions, a legup.Lesson or None: {error}"
        ) from None
    if len(frames) != len(vectors) or min(frames) < 1:
        raise InputError(
            f"A lesson of {len(vectors)} actions needs as many frame counts, each 1 or more: {frames!r:.80}."
        )
    if not 0 <= start < len(question.trace.actions):
        raise InputError(f"A lesson can start at frames 0 to {len(question.trace.actions) - 1}, not at {start}.")
    starts, _ = runs_of(vectors)
    if len(starts) > PART_LIMIT:
        raise InputError(f"The lesson changes action {len(starts):,} times, and the limit is {PART_LIMIT:,}.")
    limit = question.world.facts.frame_limit
    held = np.add.reduceat([min(count, limit) for count in frames], starts)
    return {"start": start, "actions": vectors[starts], "frames": held}


def memorise(question: Question, answer: Document, guidance: Guidance, rng: np.random.Generator) -> Memory:
    """Play the lesson to see what the teacher saw, and train a network for each of its parts."""
    world, episode = question.world, question.rewind(answer["start"])
    seen, places, lengths = [], [], []
    for vector, frames in zip(answer["actions"], answer["frames"].tolist(), strict=True):
        if not episode.done:
            before = episode.frame
            stimuli, progress = episode.follow(np.tile(vector, (frames, 1)))
            lengths.append(episode.frame - before)
            seen.append(stimuli[: lengths[-1]])
            places.append(float(progress[0]))
    parts = slice(0, len(seen))
    if guidance.single_action:
        # The last key press, with the one stimulus at which it came (thesis, 5.4.1).
        idle = world.actions.vectors([world.facts.keys[""]]) if "" in world.facts.keys else np.nan
        last = int(np.flatnonzero((answer["actions"][parts] != idle).any(axis=1)).max(initial=0))
        parts, seen[last] = slice(last, last + 1), seen[last][:1]
    targets = map(world.actions.targets, answer["actions"][parts])
    networks = join([train_response(*part, guidance.hidden, rng) for part in zip(seen[parts], targets, strict=True)])
    trigger = seen[parts][0][0].copy()
    return Memory(question.generation, places[parts][0], np.array(lengths[parts], np.int64), trigger, networks)
