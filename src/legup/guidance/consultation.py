"""The exchange with a teacher, and what a method must offer to have one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from legup.storage import Document

Question = TypeVar("Question")
Answer = TypeVar("Answer")

Teacher = Callable[[Question], Answer | None]
"""Any function from a question to an answer, or to None to decline."""


@dataclass(frozen=True)
class Consultation:
    generation: int
    """How many generations had been played when the question was asked."""
    question: Document
    answer: Document | None
    """None if the teacher declined."""
    seconds: float
    teacher_steps: int
    effect: Document | None = None
    """What came of it. None until the answer, which is recorded first, has taken effect."""


class Method(Protocol[Question]):
    """A way of learning, as the run loop drives it."""

    @property
    def solved(self) -> bool: ...

    def question(self) -> Question | None:
        """What it would ask now, if anything."""

    def describe(self, question: Question) -> Document: ...

    def effort(self, question: Question) -> int:
        """How many world steps a teacher has spent on the question."""

    def transcribe(self, question: Question, answer: Any) -> Document | None:
        """A teacher's answer, checked, as plain data."""

    def take(self, question: Question, answer: Document | None) -> Document:
        """Let an answer, or the lack of one, take effect; and say what came of it."""

    def advance(self) -> Document:
        """Play one generation, and give its row of the history."""

    def state(self) -> Document:
        """All that it takes to carry on. Later calls leave it as it is."""
