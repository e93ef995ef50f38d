"""Guided Learning (thesis, chapters 2 and 5).

Each generation, every genome plays with the shared memories. When the champion's fitness stalls, its episode is
rewound and a teacher is asked. A lesson becomes a memory.
"""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from legup.errors import InputError
from legup.guidance.stall import Stall
from legup.guidance.streams import Stream, generator
from legup.learners.neat.neat import NEAT
from legup.memories.memory import Memories, Memory
from legup.methods import lessons
from legup.methods.episodes import PASS_MARK, Schedule
from legup.methods.moments import buffered_moment, recallable_moment
from legup.methods.play_settings import PlaySettings
from legup.networks.genes import Genomes, restore_genomes
from legup.networks.networks import Networks
from legup.rollouts.rollouts import Rollouts
from legup.storage import Document
from legup.worlds.lesson import Question
from legup.worlds.world import Scores


@dataclass(frozen=True)
class Champion:
    """The best genome so far, with its means over the yardstick under the present memories."""

    genome: Genomes
    fitness: float
    mean_return: float
    goal_rate: float

    def has(self, genome: Genomes) -> bool:
        return all(ours.tobytes() == theirs.tobytes() for ours, theirs in zip(self.genome, genome, strict=True))

    def stored(self) -> Document:
        return vars(self) | {"genome": self.genome._asdict()}

    @classmethod
    def restored(cls, stored: Document, inputs: int, outputs: int) -> "Champion":
        genome = restore_genomes(stored["genome"], inputs, outputs).pick(0)
        return cls(genome, stored["fitness"], stored["mean_return"], stored["goal_rate"])


class GuidedPlay:
    def __init__(self, settings: PlaySettings, rollouts: Rollouts, learner: NEAT, memories: Memories) -> None:
        self._settings, self._guidance = settings, settings.guidance
        self._rollouts, self._world, self._learner, self.memories = rollouts, rollouts.world, learner, memories
        self._schedule = Schedule(settings, self._world.facts)
        self._stall, self._failures = Stall(), 0
        self._champion: Champion | None = None
        self.solved_at: int | None = None
        self._digest, self._simulated = "", 0

    @property
    def solved(self) -> bool:
        return self.solved_at is not None

    @property
    def champion(self) -> Champion:
        assert self._champion, "a generation is played before anything else"
        return self._champion

    def advance(self) -> Document:
        networks, species = self._learner.ask(), self._learner.species
        generation = self._learner.generation + 1
        played = self._rollouts.play(networks, self.memories, self._schedule.training(generation), bulk=True)
        self._simulated += played.simulated
        fitness = played.scores.fitness.mean(axis=1)
        self._learner.tell(fitness)

        best, mean = int(fitness.argmax()), float(fitness.mean())
        genome = networks.genomes.pick(best)
        if self._champion is None or not self.champion.has(genome) or (self.champion.goal_rate and not self.solved):
            self._challenge(self._measure(genome, Scores(*(column[best] for column in played.scores))))
        self._stall = self._stall.after(self.champion.fitness, mean, self._guidance.tolerance)
        self._failures *= self._stall.generations > 0
        self._absorb(fitness, *genome)
        simulated, self._simulated = self._simulated, 0
        return {
            "best": float(fitness[best]),
            "mean": mean,
            "best_return": float(played.scores.returns[best].mean()),
            "champion": self.champion.fitness,
            "decisions": played.decisions,
            "world_steps": simulated,
            "species": list(species.items()),
        }

    def question(self) -> Question | None:
        if self._stall.generations < self._guidance.stall or self.champion.goal_rate == 1:
            return None
        facts, guidance, generation = self._world.facts, self._guidance, self._learner.generation
        seeds = self._schedule.training(generation)
        worst = self._play(self.champion.genome, self.memories, seeds).fitness.argmin() if len(seeds) > 1 else 0
        trace = self._rollouts.trace(self._network(self.champion.genome), self.memories, seeds[worst])
        buffer = next(b for b in (guidance.buffer, facts.buffer, float(np.ptp(trace.progress)) / 4) if b is not None)
        if guidance.rehearse:
            frame = recallable_moment(trace, buffer, facts.lesson_frames, self.memories, self._failures)
        else:
            frame = buffered_moment(trace, buffer)
        question = Question(
            generation=generation,
            fitness=self.champion.fitness,
            frame=frame,
            trace=trace,
            reach=buffer,
            max_frames=facts.lesson_frames,
            single_action=guidance.single_action,
            rng=generator(self._settings.seed, Stream.TEACHER, generation),
            episode=self._world.episode(),
        )
        question.rewind()  # no one teaches from a moment that cannot be reached again
        self._simulated += len(trace.actions) + self.effort(question)
        question.episode.simulated = 0
        return question

    def take(self, question: Question, answer: Document | None) -> Document:
        effect: Document = {"kept": False, "before": self.champion.fitness}
        if answer:
            question.episode.simulated = 0
            rng = generator(self._settings.seed, Stream.MEMORIES, question.generation)
            effect |= self._remember(lessons.memorise(question, answer, self._guidance, rng), question)
            self._simulated += self.effort(question)
        question.episode.close()
        self._failures = 0 if effect["kept"] else self._failures + 1
        self._stall = self._stall.restarted(self.champion.fitness)
        return effect | {"after": self.champion.fitness}

    def _remember(self, memory: Memory, question: Question) -> Document:
        """Keep a memory in place of any from the same spot. With rehearsal: in place, else beside them, else not."""
        within = self._guidance.replace_within
        near = [
            m
            for m in self.memories
            if abs(m.place - memory.place) <= (question.reach / 10 if within is None else within)
        ]
        for replaced in [near, []] if near else [near]:
            memories = self.memories.holding([*(m for m in self.memories if m not in replaced), memory])
            champion = self._rehearse(memories, question.trace.seed)
            if champion:
                self.memories, self._champion = memories, champion
                self._absorb(memory.trigger, memory.durations, *memory.networks)
                return {"kept": True, "replaced": [m.generation for m in replaced]}
        return {}

    def _rehearse(self, memories: Memories, seed: int) -> Champion | None:
        """The champion under these memories, unless it does no better where it was stuck, or worse on the whole."""
        genome = self.champion.genome
        trial = self._play(genome, memories, [seed])
        if not self._guidance.rehearse:
            return self._measure(genome, trial, memories)
        if not trial.fitness[0] > self._play(genome, self.memories, [seed]).fitness[0]:
            return None
        champion = self._measure(genome, trial, memories)
        return champion if champion.fitness >= self.champion.fitness else None

    def _challenge(self, champion: Champion) -> None:
        """Until the run is solved a tie goes to the challenger, who may pass the exam where the holder failed."""
        held = self._champion.fitness if self._champion else -np.inf
        if champion.fitness < held or (self.solved and champion.fitness == held):
            return
        generation = self._learner.generation
        passed = champion.goal_rate >= PASS_MARK - 0.1 and (
            self._play(champion.genome, self.memories, self._schedule.exam(generation)).goal.mean() >= PASS_MARK
        )
        if passed or not self.solved:  # a solved run's champion gives way only to another who solves it
            self._champion = champion
        if passed and not self.solved:
            self.solved_at = generation

    def _measure(self, genome: Genomes, known: Scores, memories: Memories | None = None) -> Champion:
        """A genome on the yardstick. With one start, that is the episode whose scores are `known`."""
        if not self._schedule.varies:
            return Champion(genome, *(float(column[0]) for column in known))
        scores = self._play(
            genome, self.memories if memories is None else memories, self._schedule.yardstick, bulk=True
        )
        return Champion(genome, *(float(column.mean()) for column in scores))

    def _play(self, genome: Genomes, memories: Memories, seeds: list[int], bulk: bool = False) -> Scores:
        played = self._rollouts.play(self._network(genome), memories, seeds, bulk)
        self._simulated += played.simulated
        if not np.isfinite(played.scores.fitness).all():
            raise InputError(
                f"The champion of generation {self._learner.generation} has a fitness of NaN or infinity. "
                "Fitness must be finite: check what computes it."
            )
        return Scores(*(column[0] for column in played.scores))

    def _network(self, genome: Genomes) -> Networks:
        return Networks(genome, self._learner.anatomy)

    def _absorb(self, *arrays: Any) -> None:
        self._digest = hashlib.sha256(b"".join([self._digest.encode(), *(a.tobytes() for a in arrays)])).hexdigest()

    def describe(self, question: Question) -> Document:
        return {key: getattr(question, key) for key in ("fitness", "frame", "progress")} | {"seed": question.trace.seed}

    def effort(self, question: Question) -> int:
        return question.episode.simulated

    def transcribe(self, question: Question, answer: Any) -> Document | None:
        return lessons.transcribe(question, answer)

    def state(self) -> Document:
        return {
            "learner": self._learner.state(),
            "memories": self.memories.stored,
            "champion": self._champion and self._champion.stored(),
            "stall": self._stall._asdict(),
            "failures": self._failures,
            "solved_at": self.solved_at,
            "digest": self._digest,
        }

    def restore(self, state: Document) -> None:
        """Take up a state, given a learner that has already taken up its own."""
        self.memories = self.memories.restored(state["memories"])
        sizes = self.memories.inputs, self.memories.outputs
        self._champion = state["champion"] and Champion.restored(state["champion"], *sizes)
        self._stall, self._failures = Stall(**state["stall"]), state["failures"]
        self.solved_at, self._digest = state["solved_at"], state["digest"]

    def champion_holds(self) -> bool:
        """Whether the champion scores in this world what it is recorded to have scored."""
        if self._champion is None:
            return True
        genome, steps = self.champion.genome, self._simulated
        fitness = self._play(genome, self.memories, self._schedule.yardstick, bulk=True).fitness.mean()
        self._simulated = steps
        return bool(np.isclose(fitness, self.champion.fitness))
