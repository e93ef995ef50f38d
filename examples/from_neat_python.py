"""Move from neat-python: keep the config file, and score the whole population in one call."""

from pathlib import Path

import numpy as np

import legup

CONFIG = Path(__file__).with_name("neat-python.ini")
X, Y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])

if __name__ == "__main__":
    neat = legup.NEAT.from_config(CONFIG, seed=1)  # for neat.Config and neat.Population
    while neat.champion_fitness < 3.9 and neat.generation < 300:  # for population.run(eval_genomes, 300)
        outputs = neat.ask()(X)[:, :, 0]  # for FeedForwardNetwork.create and activate, for every genome
        neat.tell(4 - ((outputs - Y) ** 2).sum(axis=1))  # for genome.fitness = ...
    print(f"XOR after {neat.generation} generations: {neat.champion(X).ravel().round(2)}")

    # In a world, legup.train plays the episodes, and a teacher can be asked.
    sizes = {"num_inputs": 2, "num_outputs": 3}
    run = legup.train("MountainCar-v0", config=CONFIG, neat=sizes, teacher="search", seed=1)
    print(f"MountainCar: solved in generation {run.solved_at}")
