"""How well it learns: XOR, the unguided baseline beside neat-python, and Gymnasium tasks."""

import statistics

import gymnasium
import numpy as np
import peer_neat

import legup

X, Y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def train(world, **settings):
    return legup.train(world, out=peer_neat.fresh_file(".legup"), **settings)


def xor(name, fitness):
    evaluations = []
    for seed in range(1000, 1100):
        neat = legup.NEAT(inputs=2, outputs=1, seed=seed)
        while neat.generation < 300:
            outputs = neat.ask()(X)[:, :, 0]
            if ((outputs > 0.5) == Y).all(axis=1).any():
                evaluations.append(150 * (neat.generation + 1))
                break
            neat.tell(fitness(outputs - Y))
    print(f"XOR, {name}: {len(evaluations)} of 100 solved, in {np.mean(evaluations):,.0f} evaluations on average")


def baseline(generations=100, levels=range(101, 131)):
    """Both at population 50. neat-python gets three configs, to find one that suits it."""
    ours = [max(train(f"platformer:{n}", population=50, generations=generations, seed=n).best) for n in levels]
    print(f"platformer, {50 * generations:,} evaluations, mean of {len(levels)} levels: legup {np.mean(ours):,.0f}")
    for name, settings in {
        "its XOR example's settings": {},
        "those, from a third of the links": {"initial_connection": "partial_direct 0.33"},
        "six hidden nodes": {"num_hidden": 6, "initial_connection": "partial_nodirect 0.6"},
    }.items():
        path, theirs = peer_neat.config_file(49, 3, 50, **settings), []
        for level in levels:
            score = peer_neat.platformer_score(gymnasium.make("legup/Platformer-v0", level=level, repeat=10).unwrapped)
            theirs.append(peer_neat.train(path, level, generations, score)[: 50 * generations][-1])
        print(f"  neat-python with {name}: {np.mean(theirs):,.0f}")


def solving(world, **settings):
    runs = [train(world, seed=seed, **settings) for seed in range(1, 11)]
    median = statistics.median(run.solved_at or float("inf") for run in runs)
    returns = [legup.evaluate(run)["mean_return"] for run in runs if not settings.get("fixed_start")]
    fresh = f", return on fresh episodes {np.mean(returns):.0f}" if returns else ""
    solved = sum(run.solved_at is not None for run in runs)
    print(f"{world} {settings}: {solved} of 10 solved, median generation {median}{fresh}", flush=True)


if __name__ == "__main__":
    xor("fitness 4 - squared error", lambda errors: 4 - (errors**2).sum(axis=1))
    xor("fitness (4 - absolute error)^2", lambda errors: (4 - abs(errors).sum(axis=1)) ** 2)
    baseline()
    for teacher in ("none", "search"):
        solving("MiniGrid-DoorKey-8x8-v0", fixed_start=True, population=50, generations=60, teacher=teacher)
    for world in ("CartPole-v1", "MountainCar-v0", "Acrobot-v1"):
        solving(world)
    solving("Pendulum-v1", generations=1)
    solving("Pendulum-v1")
