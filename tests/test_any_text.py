"""Whatever is typed, a reader gives a sound result or an InputError."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from legup import InputError, load_game
from legup.games.nfg import format_nfg, parse_nfg
from legup.learners.neat.ini import read_ini
from legup.runs.game_spec import read_game_config
from legup.runs.spec import read_config
from legup.studies.spec import read_study
from legup.worlds.emulators.formulas import compiled
from legup.worlds.emulators.profile import GameProfile
from legup.worlds.platformer.level import parse_level

pytestmark = pytest.mark.filterwarnings("error")
WORDS = [*'{}[]",=#/\\\n\t\0\xa0\ufeff', "-", "0", "1e999", "nan", "9" * 5000, "true", "[[]]", "{a=1}", "2020-01-01"]
LISTED = 'NFG 1 R "g" { "a" "b" } { 2 1 }\n1 2/3 -4 5e1\n'
OUTCOMES = 'NFG 1 R "g" { "a" "b" } { { "x" "y" } { "z" } } "" { { "" 1, 2 } }\n1 0\n'


@st.composite
def edited(draw, text):
    words = text.split(" ")
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(words)))
        words[at : at + draw(st.integers(0, 1))] = [draw(st.sampled_from(WORDS + words) | st.text(max_size=3))]
    return " ".join(words)


@given(edited(LISTED) | edited(OUTCOMES))
def test_an_edited_nfg_file(text):
    try:
        game = parse_nfg(text)
    except InputError:
        return
    assert np.array_equal(parse_nfg(format_nfg(game)).payoffs, game.payoffs)


@given(edited("  B    F\n S E P e \n## ## ## ##\n") | st.text("SFEP#. \n\r\f", max_size=30))
def test_an_edited_level(text):
    with suppress(InputError):
        level = parse_level(text)
        assert len(level.first_enemy) == level.tiles.shape[1] + 1 and level.first_enemy[-1] == len(level.enemies)


@given(edited("ram [ 0x6D ] * 256 + x if not x < 1.5 else - x % 2"))
def test_an_edited_formula(text):
    with suppress(InputError):
        code = compiled("progress", GameProfile.checked({"progress": text}).progress, ["x"])
        assert set(code.co_names) <= {"ram", "x"}


@pytest.mark.parametrize(
    ("read", "name", "text"),
    [
        (load_game, "a.toml", 'name = "g" \n actions = [ [ "x" ] , [ "y" ] ] \n payoffs = [ [ [ 1 , 2 ] ] ]'),
        (read_config, "a.toml", 'population = 9 \n neat = { elitism = 1 } \n world = { hold = 2 } \n profile = "p"'),
        (read_game_config, "a.toml", 'against = [ "grim" ] \n history = 2 \n ga = { population = 4 } \n rounds = 9'),
        (read_ini, "a.ini", "[NEAT] \n seed = 1 \n pop_size = 9 \n initial_connection = partial 0.5"),
        (GameProfile.read, "a.toml", 'buttons = [ "a" ] \n variables = { x = "1" } \n view = { size = [ 2 , 2 ] }'),
        (lambda path: read_study(path, {}), "a.toml", 'games = [ "g" ] \n seeds = [ 1 ] \n conditions = { a = {} }'),
    ],
)
@given(data=st.data())
def test_an_edited_settings_file(read, name, text, data):
    Path(name).write_bytes(data.draw(edited(text)).encode())
    with suppress(InputError):
        read(Path(name))


def config(text):
    Path("a.toml").write_bytes(text.encode())
    return read_config(Path("a.toml"))


def test_a_keyword_in_any_case():
    untidy = config('\ufeffPreset = "Thesis"\r\n\r\n[Guidance]\r\nsimilarity = " ANGLE"')
    assert untidy == {"preset": "thesis", "guidance": {"similarity": "angle"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("seed = 1\npopulation\xa0= 9", r"That line is 'population\\xa0= 9'"), ("seed = " + "9" * 5000, "not valid TOML")],
)
def test_bad_toml_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        config(text)


def test_an_array_with_a_damaged_header():
    np.save("a.npy", np.ones((2, 2, 2)))
    Path("a.npy").write_bytes(Path("a.npy").read_bytes().replace(b"}", b"("))
    with pytest.raises(InputError, match="as an array"):
        load_game("a.npy")
