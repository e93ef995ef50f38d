"""Taught response memories: a trigger, and a chain of single-action parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from legup.arrays import Array
from legup.memories.recall import Recall, Similarity
from legup.networks.genes import Genomes, join, offsets, restore_genomes
from legup.networks.wiring import Wiring, wire
from legup.storage import Document


@dataclass(frozen=True, eq=False)
class Memory:
    generation: int
    """After which it was taught."""
    place: float
    """The progress at which it was taught."""
    durations: Array
    """(parts,) for how many frames each part acts."""
    trigger: Array = field(repr=False)
    """(inputs,) the stimulus that recalls it."""
    networks: Genomes = field(repr=False)
    """One for each part."""

    def stored(self) -> Document:
        return vars(self) | {"networks": self.networks._asdict()}

    @classmethod
    def restored(cls, stored: Document, inputs: int, outputs: int) -> Self:
        networks, durations = restore_genomes(stored["networks"], inputs, outputs), stored["durations"].astype(np.int64)
        if not 0 < networks.size == len(durations) or durations.min() < 1:
            raise ValueError("a memory's parts do not match their durations")
        trigger = stored["trigger"].astype(np.float32).reshape(inputs)
        return cls(int(stored["generation"]), float(stored["place"]), durations, trigger, networks)


class Responses(NamedTuple):
    """All the memories' parts, end to end."""

    first_part: Array
    """(memories + 1,)"""
    durations: Array
    wiring: Wiring


@dataclass(frozen=True, eq=False)
class Memories:
    """The one list of memories that all genomes share, oldest first, and how they are recalled."""

    inputs: int
    outputs: int
    similarity: Similarity
    threshold: float
    held: tuple[Memory, ...] = ()

    def __len__(self) -> int:
        return len(self.held)

    def __iter__(self) -> Iterator[Memory]:
        return iter(self.held)

    def __reduce__(self) -> tuple[Any, ...]:
        return Memories, (self.inputs, self.outputs, self.similarity, self.threshold, self.held)

    def holding(self, memories: Sequence[Memory]) -> "Memories":
        return Memories(self.inputs, self.outputs, self.similarity, self.threshold, tuple(memories))

    def restored(self, stored: Sequence[Document]) -> "Memories":
        return self.holding([Memory.restored(memory, self.inputs, self.outputs) for memory in stored])

    @cached_property
    def stored(self) -> list[Document]:
        return [memory.stored() for memory in self]

    def recall(self) -> Recall:
        triggers = np.array([memory.trigger for memory in self]).reshape(-1, self.inputs)
        return Recall(triggers, self.similarity, self.threshold)

    @cached_property
    def responses(self) -> Responses:
        return Responses(
            offsets([len(memory.durations) for memory in self]),
            np.concatenate([np.zeros(0, np.int64), *(memory.durations for memory in self)]),
            wire(join([memory.networks for memory in self]), self.inputs, self.outputs),
        )
