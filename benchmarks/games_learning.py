"""How well the players of repeated games do. Each figure is the mean over the last tenth of 100,000 rounds."""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

import legup
from legup.games.classics import PAPER
from legup.games.players import VARIANTS
from legup.games.solutions import share_of_bargain
from legup.runs.tournament import margin

ASSOCIATES = ("giga-wolf", "q-learning", "self")
CELLS = list(itertools.product(PAPER, ASSOCIATES))


def play(game, trials=200, **settings):
    with tempfile.TemporaryDirectory() as folder:
        return legup.play(game, seed=2027, trials=trials, out=Path(folder, "run.legup"), **settings)


def earned(game, **settings):
    return np.array(play(game, **settings).final_payoffs)[:, 0]


def row(*cells):
    print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in cells) + " |", flush=True)


def paper():
    lessons = list(itertools.product(("agreement", "fitness"), ("informed", "uninformed")))
    row("game", "against", *VARIANTS, *(f"{teacher}, ranked by {rank}" for rank, teacher in lessons), "largest error")
    for game, against in CELLS:
        cells = [earned(game, player=player, against=against) for player in VARIANTS]
        cells += [earned(game, player="ga-dyn-stop", against=against, teacher=t, rank=rank) for rank, t in lessons]
        row(game, against, *(cell.mean() for cell in cells), max(cell.std(ddof=1) / len(cell) ** 0.5 for cell in cells))


def order():
    row("game", "histories, every", "untaught", "by entropy", "by frequency", "difference", "gain for 100 answers")
    for game, (histories, every) in itertools.product(PAPER[:3], ((4, 4), (1, 4))):
        match = {"player": "ga-dyn-stop", "against": "q-learning", "trials": 400}
        untaught, asking = earned(game, **match).mean(), {"teacher": "informed", "histories": histories, "every": every}
        runs = [play(game, order=order, **match, **asking) for order in ("entropy", "frequency")]
        plain, weighted = (np.array(run.final_payoffs)[:, 0] for run in runs)
        answers = [run.summary()["answered"] * histories / run.spec.trials for run in runs]
        gains = (f"{100 * (one.mean() - untaught) / n:.2f}" for one, n in zip((plain, weighted), answers, strict=True))
        difference = f"{(weighted - plain).mean():+.2f} ± {margin(weighted - plain):.2f}"
        row(game, f"{histories}, {every}", untaught, plain.mean(), weighted.mean(), difference, " and ".join(gains))


def taught(player="aspiration", cells=CELLS):
    row(player, "against", "untaught", "informed", "uninformed", "kept", "own payoffs only")
    for game, against in cells:
        match = {"player": player, "against": against}
        means = [earned(game, teacher=teacher, **match).mean() for teacher in ("none", "informed", "uninformed")]
        blind = earned(game, information="own", **match).mean()
        row(game, against, *(f"{mean:.3f}" for mean in means), f"{means[2] / means[0]:.1%}", f"{blind:.3f}")


def ordinal_games():
    """Rapoport and Guyer's 78: the strict rankings, apart from relabelling actions or players."""
    tables, distinct = [np.reshape(ranks, (2, 2)) for ranks in itertools.permutations((1, 2, 3, 4))], {}
    for game in map(np.array, itertools.product(tables, repeat=2)):
        forms = [g[:, ::a, ::b] for g in (game, game[::-1].transpose(0, 2, 1)) for a in (1, -1) for b in (1, -1)]
        distinct.setdefault(min(form.tobytes() for form in forms), game)
    assert len(distinct) == 78
    return list(distinct.values())


def bargains():
    row("self-play in", "information", "mean share of the bargain", "worst game")
    sets = {name: [name] for name in PAPER} | {"the 78 ordinal 2x2 games": ordinal_games()}
    sets["200 random 3x3 games"] = list(np.random.default_rng(2027).random((200, 2, 3, 3)))
    for (name, games), information in itertools.product(sets.items(), ("full", "own")):
        runs = (play(game, 5 if len(games) > 1 else 100, information=information) for game in games)
        shares = [share_of_bargain(run.game, np.array(run.final_payoffs)).mean() for run in runs]
        row(name, information, f"{np.mean(shares):.1%}", f"{min(shares):.1%}")


def q_lessons():
    taught("q-learning", [(game, "giga-wolf") for game in PAPER[1:3]] + [(game, "self") for game in PAPER])


if __name__ == "__main__":
    for part in (paper, order, taught, bargains, q_lessons):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
