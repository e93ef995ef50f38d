import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from legup import Game, solve
from legup.games.solutions import _bargain_of_many, bargain, gains, maximin

two_players = st.tuples(st.just(2), st.integers(1, 4), st.integers(1, 4)).flatmap(
    lambda shape: arrays(int, shape, elements=st.integers(-3, 5), fill=st.nothing())
)


@pytest.mark.parametrize(
    ("name", "floor", "value", "equilibria"),
    [
        ("Prisoner's Dilemma", [1, 1], [3, 3], 1),
        ("cooperation", [4 / 3, 4 / 3], [4, 4], 3),
        ("chicken", [2, 2], [3, 3], 3),
        ("shapley", [1 / 3, 1 / 3], [0.5, 0.5], 1),
        ("battle-of-the-sexes", [1.2, 1.2], [2.5, 2.5], 3),
        ("matching-pennies", [0, 0], [0, 0], 1),
        ("public-goods", [3, 3, 3], [6, 6, 6], 0),
    ],
)
def test_textbook_games(name, floor, value, equilibria):
    solved = solve(name)
    assert (solved["maximin"], solved["bargaining"]) == (approx(floor), approx(value))
    assert len(solved["equilibria"] or []) == equilibria


def test_a_degenerate_game_gives_its_extreme_equilibria_and_a_notice():
    solved = solve([[[3, 3], [2, 5], [0, 6]], [[3, 3], [2, 6], [3, 1]]])
    found = sorted(np.concatenate(one["strategies"]).round(4).tolist() for one in solved["equilibria"])
    assert found == [[0, 0.3333, 0.6667, 0.3333, 0.6667], [1, 0, 0, 0.6667, 0.3333], [1, 0, 0, 1, 0]]
    assert solved["degenerate"] and "degenerate" in solved["notice"]
    assert not solve("chicken")["degenerate"]


def test_equilibria_are_skipped_in_a_large_game():
    solved = solve(np.random.default_rng(0).random((2, 13, 2)))
    assert solved["equilibria"] is None and "12 actions" in solved["notice"]


@given(two_players)
def test_there_is_an_equilibrium_and_no_one_gains_by_leaving_any(payoffs):
    found = solve(payoffs)["equilibria"]
    assert found
    for one in found:
        x, y = one["strategies"]
        assert one["payoffs"] == approx([(payoffs[0] @ y).max(), (x @ payoffs[1]).max()], abs=1e-6)


@given(two_players)
def test_the_two_ways_to_the_bargain_agree(payoffs):
    game = Game(payoffs)
    above = gains(game, maximin(game))
    assert bargain(game, maximin(game)) @ above == approx(_bargain_of_many(above) @ above, abs=1e-5)


@given(two_players, st.sampled_from([1e-9, 3, 1e300]))
def test_the_bargain_does_not_depend_on_a_players_units(payoffs, unit):
    other = solve([payoffs[0] * unit, payoffs[1] + 7])["bargaining"]
    assert [other[0] / unit, other[1] - 7] == approx(solve(payoffs)["bargaining"], abs=1e-6)
