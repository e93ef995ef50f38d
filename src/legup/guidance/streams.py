"""Separate random streams from one seed, so that no part of a run disturbs another."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    EVOLUTION = 0
    WORLD = 1
    TEACHER = 2
    MEMORIES = 3
    YARDSTICK = 4
    EXAM = 5
    EVALUATION = 6
    PRACTICE = 16
    FAILURES = 17
    IMITATION = 18


def seed_of(seed: int, stream: Stream, generation: int = 0) -> np.random.SeedSequence:
    """Each generation has its own, so there is no generator's state to save."""
    return np.random.SeedSequence(seed, spawn_key=(int(stream), generation))


def generator(seed: int, stream: Stream, generation: int = 0) -> np.random.Generator:
    return np.random.default_rng(seed_of(seed, stream, generation))


def episode_seeds(seed: int, stream: Stream, generation: int, count: int) -> list[int]:
    return (seed_of(seed, stream, generation).generate_state(count) >> 1).tolist()
