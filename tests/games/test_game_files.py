from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from legup import Game, InputError, load_game
from legup.games.nfg import format_nfg, parse_nfg

LISTED = 'NFG 1 R "Uneven" { "Ann" "Bo" } { 3 2 }\n\n1 2 3 4 5 6 7 8 9/2 -1e1 .5 12\n'
OUTCOMES = """NFG 1 D "Uneven" { "" "" }
{ { "a" "b \\"x\\"" "" } { "l" "l" } }
"two
lines"
{ { "" 1, 2 } { "named" 3/2 -4 } }
1 0 2 2 0 1
"""
TOML = """name = "Hunt"
actions = [["stag", "hare"], ["x", "y", "z"]]
payoffs = [[[4, 5], [0, 3], [1, 1]], [[3, 0], [2, 6], [7, 8]]]
"""


def read(name, text):
    Path(name).write_bytes(text.encode())
    return load_game(name)


def test_a_list_of_payoffs_has_the_first_players_action_changing_fastest():
    assert read("g.nfg", LISTED).payoffs.tolist() == [[[1, 7], [3, 4.5], [5, 0.5]], [[2, 8], [4, -10], [6, 12]]]


def test_a_table_of_outcomes_with_empty_and_repeated_names():
    game = read("g.nfg", OUTCOMES)
    assert game.payoffs.tolist() == [[[1, 1.5], [0, 0], [1.5, 1]], [[2, -4], [0, 0], [-4, 2]]]
    assert game.actions == (("a", 'b "x"', "3"), ("l", "l (2)"))
    assert game.players == ("Player 1", "Player 2")


def test_toml_goes_by_row_and_column_and_an_array_by_player():
    game = read("g.toml", TOML)
    assert game.payoffs.tolist() == [[[4, 0, 1], [3, 2, 7]], [[5, 3, 1], [0, 6, 8]]]
    np.save("g.npy", game.payoffs)
    assert load_game("g.npy").payoffs.tolist() == load_game(game.payoffs).payoffs.tolist() == game.payoffs.tolist()


@pytest.mark.parametrize(("name", "text"), [("g.nfg", LISTED), ("g.nfg", OUTCOMES), ("g.toml", TOML)])
def test_a_file_as_people_save_it(name, text):
    untidy = "\ufeff\n" + text.replace("NFG", "nfg").replace("payoffs", "Payoffs").replace("\n", "  \r\n\r\n")
    assert read(name.upper(), untidy).payoffs.tolist() == read(name, text).payoffs.tolist()


@st.composite
def games(draw):
    shape = draw(st.lists(st.integers(1, 3), min_size=1, max_size=4))
    payoffs = draw(arrays(float, (len(shape), *shape), elements=st.floats(allow_nan=False, allow_infinity=False)))
    words = st.text('ab "\\{},é\n', max_size=4)
    return Game(payoffs, [draw(st.lists(words, min_size=n, max_size=n)) for n in shape], draw(words))


@given(games(), st.booleans())
def test_any_game_comes_back_from_nfg(game, outcomes):
    again = parse_nfg(format_nfg(game, outcomes))
    assert np.array_equal(again.payoffs, game.payoffs)
    assert (again.name, again.actions, again.players) == (game.name, game.actions, game.players)


@pytest.mark.parametrize("text", [LISTED, OUTCOMES])
def test_a_file_cut_short_anywhere_is_refused(text):
    for length in range(text.rindex(" ")):
        with pytest.raises(InputError):
            parse_nfg(text[:length])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.nfg", LISTED[:-8], "needs 12 payoffs, and the file has 10. It may be truncated"),
        ("g.nfg", OUTCOMES[:30], "truncated"),
        ("g.nfg", LISTED.replace("9/2", "nan"), "Line 3 has 'nan' where a finite payoff"),
        ("g.nfg", LISTED.replace("9/2", "9/0"), "finite payoff"),
        ("g.nfg", LISTED.replace("9/2", "4,5"), "write 1.5 for 1,5"),
        ("g.nfg", LISTED.replace("{ 3 2 }", "{ 99999999 99999999 }"), "limit"),
        ("g.nfg", OUTCOMES.replace("1 0 2", "1 0 3"), "an outcome from 0 to 2"),
        ("g.toml", TOML.replace(", [7, 8]", ""), r"ragged: payoffs\[1\]"),
        ("g.toml", TOML.replace("7,", "inf,"), r"payoffs\[1\]\[2\]\[0\] is inf"),
        ("g.toml", TOML.replace("7,", '"7",'), "where a number"),
        ("g.toml", TOML.replace(', "z"', ""), "3 names"),
        ("g.toml", TOML.replace("payoffs", "payof"), "Did you mean 'payoffs'"),
        ("g.toml", TOML[:-9], "not valid TOML"),
        ("g.npy", "text", "as an array"),
    ],
)
def test_a_bad_file_names_the_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)
