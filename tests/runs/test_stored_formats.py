"""Files as each format wrote them. They are never made again: every later release must open them, whole."""

import shutil
from pathlib import Path

import pytest

import legup

FIXTURES = Path(__file__).parents[1] / "fixtures"


def copy_of(name):
    return shutil.copy(FIXTURES / name, name)


def test_a_training_run_of_format_1():
    run = legup.open(copy_of("format-1-world.legup"))
    assert (run.best[-2:], len(run.consultations), len(run.memories)) == ([435, 1139], 1, 1)
    assert legup.evaluate(run)["mean_fitness"] == 1139 and run.spec.neat.node_limit == 0
    assert legup.resume(run.path, generations=12).best[9] >= 1139


def test_memories_of_format_1():
    run = legup.train("platformer", memories=copy_of("format-1.memories"), generations=1, seed=1)
    assert run.memories[0].recalled


def test_a_game_of_format_1():
    run = legup.open(copy_of("format-1-game.legup"))
    assert run.final_payoffs[0] == pytest.approx([2.6767, 2.4417], abs=1e-4)
    assert legup.resume(run.path, rounds=10_000).summary()["answered"] == 2


def test_a_neat_checkpoint_of_format_1():
    neat = legup.NEAT.load(copy_of("format-1-neat.legup"))
    neat.tell([0] * 6)
    assert neat.champion([1, 0]) == pytest.approx([0.21823048]) and neat.config.node_limit == 0
