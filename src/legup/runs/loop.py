"""The one run loop: perhaps consult the teacher, play a generation, and now and then save."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from legup.errors import InputError
from legup.guidance.consultation import Consultation, Method, Teacher
from legup.runs.record import Record

SAVE_SECONDS = 2.0
_SAVE_SHARE = 0.05
"""Saving waits longer than SAVE_SECONDS if it would otherwise take more than this share of the time."""


@dataclass(frozen=True)
class Plan:
    generations: int
    keep_going: bool
    teacher: Teacher[Any, Any] | None
    lessons: int | None
    simulated: bool
    """Whether the teacher's answers can be computed again, and so need not be saved at once."""


class Loop:
    """Carries a record forward. A question that the record already answers is not put to the teacher again."""

    def __init__(self, method: Method[Any], record: Record, plan: Plan, save: Callable[[], None]) -> None:
        self._method, self._record, self._plan, self._write = method, record, plan, save
        self._recorded = {c.generation: index for index, c in enumerate(record.consultations)}
        self._answered = sum(c.answer is not None for c in record.consultations)
        self._save_at = time.monotonic() + SAVE_SECONDS

    def run(self, watch: Callable[[Record], None]) -> None:
        """However it ends, the last whole generation and every answer are saved."""
        method, record, plan = self._method, self._record, self._plan
        whole = len(record.history), record.state
        try:
            while len(record.history) < plan.generations and (plan.keep_going or not method.solved):
                started = time.perf_counter()
                self._consult(len(record.history))
                record.history.append(method.advance() | {"seconds": round(time.perf_counter() - started, 6)})
                record.state = method.state()
                whole = len(record.history), record.state
                if time.monotonic() >= self._save_at:
                    self._save()
                watch(record)
        finally:
            # Ctrl-C can come between any two of the lines above.
            del record.history[whole[0] :]
            record.state = whole[1]
            self._save()

    def _consult(self, generation: int) -> None:
        method, plan, consultations = self._method, self._plan, self._record.consultations
        index = self._recorded.get(generation)
        teacher = plan.teacher if plan.lessons is None or self._answered < plan.lessons else None
        if index is None and teacher is None:
            return
        question = method.question()
        if index is not None:
            if question is None:
                raise InputError(
                    f"The run went differently this time: it had a question after generation {generation}."
                )
        elif question is None or teacher is None:
            return
        else:
            started = time.perf_counter()
            answer = teacher(question)
            seconds, index = round(time.perf_counter() - started, 6), len(consultations)
            answer = None if answer is None else method.transcribe(question, answer)
            consultations.append(
                Consultation(generation, method.describe(question), answer, seconds, method.effort(question))
            )
            self._answered += answer is not None
            if not plan.simulated:
                self._save()
        consultations[index] = replace(consultations[index], effect=method.take(question, consultations[index].answer))

    def _save(self) -> None:
        started = time.monotonic()
        self._write()
        now = time.monotonic()
        self._save_at = now + max(SAVE_SECONDS, (now - started) / _SAVE_SHARE)
