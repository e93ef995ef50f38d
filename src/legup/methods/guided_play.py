"""Guided Learning (thesis, chapters 2 and 5), with memories that are tested, reused and plastic.

Each generation, every genome plays with the shared memories. When the champion's fitness stalls, the run first tries
to help itself with the memories that it has. Failing that, it rewinds the champion's episode and asks a teacher. A
lesson that passes its rehearsal becomes a memory.
"""

import hashlib
from typing import Any

import numpy as np

from legup.guidance.stall import Stall
from legup.guidance.streams import Stream, generator
from legup.learners.neat.neat import NEAT
from legup.memories.ledger import HELPED, RECALLED
from legup.memories.memory import Memories
from legup.methods import lessons
from legup.methods.crowd import typical_of_crowd
from legup.methods.episodes import PASS_MARK, Schedule
from legup.methods.interventions import intervened
from legup.methods.moments import situation
from legup.methods.play_settings import PlaySettings
from legup.methods.practice import Practice
from legup.methods.rehearsal import Case, Champion, Rehearsal
from legup.networks.genes import Genomes, restore_genomes
from legup.rollouts.rollouts import Rollouts
from legup.storage import Document
from legup.worlds.lesson import Question, Trace
from legup.worlds.world import Scores

STREAK = 8
"""The most failures that a run gets itself past at one stall."""


class GuidedPlay:
    def __init__(self, settings: PlaySettings, rollouts: Rollouts, learner: NEAT, memories: Memories) -> None:
        self._settings, self._guidance = settings, settings.guidance
        self._rollouts, self._world, self._learner = rollouts, rollouts.world, learner
        self._schedule = Schedule(settings, self._world.facts)
        self._rehearsal = Rehearsal(rollouts, self._schedule, learner.anatomy, self._guidance.buffer)
        self._practice = Practice(self._rehearsal, self._guidance, memories)
        self._stall, self._failures, self._answered = Stall(), 0, tuple[str, ...]()
        self._straggler: Genomes | None = None
        self._unmeasured, self._digest = False, ""
        self.solved_at: int | None = None

    @property
    def solved(self) -> bool:
        return self.solved_at is not None and not self._unmeasured

    @property
    def _stalled(self) -> bool:
        """Every so many generations without a rise, until the run is solved."""
        return not self.solved and self._stall.generations > 0 and self._stall.generations % self._guidance.stall == 0

    def advance(self) -> Document:
        practice, networks, species = self._practice, self._learner.ask(), self._learner.species
        self._measure_again()
        seeds = self._schedule.training(self._learner.generation + 1)
        played = self._rollouts.play(networks, practice.memories, seeds, bulk=True)
        fitness = played.scores.fitness.mean(axis=1)
        self._learner.tell(fitness)
        practice.note(RECALLED, slice(None), played.recalls)

        best, mean = int(fitness.argmax()), float(fitness.mean())
        genome = networks.genomes.pick(best)
        self._challenge(genome, Scores(*(column[best] for column in played.scores)))
        self._absorb(fitness, *genome)
        row = {"best": float(fitness[best]), "mean": mean, "best_return": float(played.scores.returns[best].mean())}

        self._stall = self._stall.after(practice.champion.fitness, mean, self._guidance.tolerance)
        self._failures *= self._stall.generations > 0
        reused = 0
        if self._stalled:
            typical = typical_of_crowd(fitness, self._world.facts.buffer) if self._guidance.crowd else None
            self._straggler = None if typical is None else networks.genomes.pick(typical)
            reused = self._help_itself() if practice.memories.active and self._guidance.rehearse else 0

        rehearsed, self._rehearsal.simulated = self._rehearsal.simulated, 0
        work = {
            "decisions": played.decisions,
            "world_steps": played.simulated + rehearsed,
            "rehearsal_steps": rehearsed,
        }
        return (
            row | work | {"champion": practice.champion.fitness, "self_help": reused, "species": list(species.items())}
        )

    def _challenge(self, genome: Genomes, scores: Scores) -> None:
        """Until the run is solved a tie goes to the challenger, who may pass the exam where the holder failed."""
        practice, generation = self._practice, self._learner.generation
        holder = practice.champion if generation > 1 else None
        if holder and holder.has(genome) and (self.solved or not holder.goal_rate):
            return
        champion = self._rehearsal.measure(genome, practice.memories, scores)
        if holder and champion.fitness <= holder.fitness:
            if self.solved:
                return
            champion = champion if champion.fitness == holder.fitness else holder
        passed = self._passes(champion)
        if passed or not self.solved:  # a solved run's champion gives way only to another who solves it
            practice.champion = champion
        if passed and not self.solved:
            self.solved_at = generation

    def _passes(self, champion: Champion) -> bool:
        exam = self._schedule.exam(self._learner.generation)
        return champion.goal_rate >= PASS_MARK - 0.1 and bool(
            self._rehearsal.play(champion.genome, self._practice.memories, exam).goal.mean() >= PASS_MARK
        )

    def _case(self, genome: Genomes | None, attempt: int = 0) -> Case | None:
        seeds = self._schedule.practice(self._learner.generation, attempt)
        return genome and self._rehearsal.case(genome, self._practice.memories, seeds)

    def _help_itself(self) -> int:
        """How many failures the memories already held have got past."""
        practice, rng = self._practice, generator(self._settings.seed, Stream.PRACTICE, self._learner.generation)
        before, successes = practice.champion.fitness, 0
        for attempt in range(STREAK):
            case = self._case(practice.champion.genome, attempt)
            if case and (practice.help_itself(case, rng, True) or (self._guidance.audit and practice.audit(case))):
                successes += 1
            elif not self._schedule.varies:
                break
        if case := self._case(self._straggler):
            successes += practice.help_itself(case, rng, False)
        if successes:
            self._absorb(practice.memories.triggers)
        if practice.champion.fitness > before:
            self._stall, self._failures = self._stall.restarted(practice.champion.fitness), 0
        return successes

    def question(self) -> Question | None:
        self._measure_again()
        if not self._stalled:
            return None
        for genome in (self._practice.champion.genome, self._straggler):
            case = self._case(genome, STREAK)
            if case and (frame := self._moment(case)) is not None:
                self._open_case = case
                return self._question_at(case, frame)
        return None

    def _moment(self, case: Case) -> int | None:
        moments = self._practice.moments(case)
        if not self._guidance.rehearse:
            return moments.buffered
        frames = moments.to_ask()
        turn = self._failures % len(frames)
        return next((f for f in frames[turn:] + frames[:turn] if situation(case.trace, f) not in self._answered), None)

    def _question_at(self, case: Case, frame: int) -> Question:
        generation = self._learner.generation
        question = Question(
            generation=generation,
            fitness=case.fitness,
            frame=frame,
            trace=case.trace,
            reach=case.reach,
            max_frames=self._world.facts.lesson_frames,
            single_action=self._guidance.single_action,
            rng=generator(self._settings.seed, Stream.TEACHER, generation),
            episode=self._world.episode(),
        )
        question.rewind()  # no one teaches from a moment that cannot be reached again
        self._rehearsal.simulated += self.effort(question)
        question.episode.simulated = 0
        return question

    def take(self, question: Question, answer: Document | None) -> Document:
        if answer:
            self._answered += (situation(question.trace, question.frame),)
        effect = self._learn(self._open_case, question, answer)
        self._failures = 0 if effect["kept"] else self._failures + 1
        return effect

    def _learn(self, case: Case, question: Question, answer: Document | None) -> Document:
        practice, verdict = self._practice, None
        effect: Document = {"kept": False, "before": practice.champion.fitness}
        if answer:
            rng = generator(self._settings.seed, Stream.MEMORIES, question.generation)
            question.episode.simulated = 0
            verdict = practice.consider(case, lessons.memorise(question, answer, self._guidance, rng), rng)
            self._rehearsal.simulated += self.effort(question)
        if verdict:
            replaced = sorted(index + 1 for index in verdict.memories.retired - practice.memories.retired)
            practice.adopt(verdict)
            practice.note(HELPED, -1, verdict.fitness > case.fitness)
            effect |= {"kept": True, "memory": len(practice.memories), "replaced": replaced}
            effect["episode"] = [case.fitness, verdict.fitness]
            self._absorb(practice.memories.triggers, *practice.memories.responses[-1].networks)
            self._stall = self._stall.restarted(practice.champion.fitness)
        question.episode.close()
        return effect | {"after": practice.champion.fitness}

    def intervene(self, intervention: Document) -> Document:
        """Retire or restore a memory, or learn a lesson that comes with the way to its own start."""
        if "retire" in intervention or "restore" in intervention:
            self.restore(intervened(self.state(), intervention))
        if "lesson" not in intervention:
            return {}
        self._measure_again()
        lesson, champion = intervention["lesson"], self._practice.champion
        self._answered += (lesson["asked"],)
        case = self._rehearsal.case(champion.genome, self._practice.memories, [lesson["seed"]])
        if case is None:
            return {"kept": False, "before": champion.fitness, "after": champion.fitness}
        episode, way = self._world.episode(), lesson["way"]
        episode.reset(lesson["seed"])
        trace = Trace(lesson["seed"], way, np.full(len(way), -1), *episode.follow(way))
        episode.close()
        return self._learn(case, self._question_at(case._replace(trace=trace), len(way)), lesson | {"start": len(way)})

    def _measure_again(self) -> None:
        """After the user has retired or restored a memory."""
        if self._unmeasured and self._learner.generation:
            practice = self._practice
            practice.champion = self._rehearsal.measure(practice.champion.genome, practice.memories)
            self._stall = self._stall.restarted(practice.champion.fitness)
            self.solved_at = self.solved_at if self._passes(practice.champion) else None
        self._unmeasured = False

    def _absorb(self, *arrays: Any) -> None:
        self._digest = hashlib.sha256(b"".join([self._digest.encode(), *(a.tobytes() for a in arrays)])).hexdigest()

    def describe(self, question: Question) -> Document:
        about = "champion" if self._open_case.genome is self._practice.champion.genome else "crowd"
        moment = {key: getattr(question, key) for key in ("fitness", "frame", "progress")}
        return moment | {"seed": question.trace.seed, "about": about}

    def effort(self, question: Question) -> int:
        return question.episode.simulated

    def transcribe(self, question: Question, answer: Any) -> Document | None:
        return lessons.transcribe(question, answer)

    def state(self) -> Document:
        return {
            "learner": self._learner.state(),
            "memories": self._practice.memories.stored(),
            "ledger": self._practice.ledger,
            "champion": self._practice.champion.stored() if self._learner.generation else None,
            "straggler": self._straggler and self._straggler._asdict(),
            "unmeasured": self._unmeasured,
            "stall": self._stall._asdict(),
            "failures": self._failures,
            "answered": self._answered,
            "solved_at": self.solved_at,
            "digest": self._digest,
        }

    def restore(self, state: Document) -> None:
        """Take up a state, given a learner that has already taken up its own."""
        practice, sizes = self._practice, (self._world.senses.inputs, self._world.actions.outputs)
        practice.memories = practice.memories.restored(state["memories"])
        practice.ledger = state["ledger"].reshape(len(practice.memories), practice.ledger.shape[1])
        if state["champion"]:
            practice.champion = Champion.restored(state["champion"], *sizes)
        self._straggler = state["straggler"] and restore_genomes(state["straggler"], *sizes).pick(0)
        self._stall, self._failures, self._answered = Stall(**state["stall"]), state["failures"], (*state["answered"],)
        self.solved_at, self._digest, self._unmeasured = state["solved_at"], state["digest"], state["unmeasured"]

    def champion_holds(self) -> bool:
        """Whether the champion scores in this world what it is recorded to have scored."""
        if self._unmeasured or not self._learner.generation:
            return True
        champion = self._practice.champion
        fitness = self._rehearsal.measure(champion.genome, self._practice.memories).fitness
        self._rehearsal.simulated = 0
        return bool(np.isclose(fitness, champion.fitness))
