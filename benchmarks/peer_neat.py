"""One neat-python config that both libraries read, so that they do the same work."""

import itertools
import tempfile
from pathlib import Path

import neat

from legup.learners.neat.config import NeatConfig

FOLDER = tempfile.TemporaryDirectory()
_numbers = itertools.count()
_SECTIONS = {
    "NEAT": ["pop_size"],
    "DefaultSpeciesSet": ["compatibility_threshold"],
    "DefaultStagnation": ["species_fitness_func", "max_stagnation", "species_elitism"],
    "DefaultReproduction": ["elitism", "survival_threshold", "min_species_size"],
    None: [
        "fitness_threshold",
        "target_species",
        "crossover_rate",
        "interspecies_rate",
        "weight_change_limit",
        "node_limit",
    ],
}
USUAL = {
    **{"weight_replace_rate": 0.1, "bias_replace_rate": 0.1},
    **{"weight_mutate_rate": 0.8, "weight_mutate_power": 0.5, "bias_mutate_rate": 0.7, "bias_mutate_power": 0.5},
    **{"conn_add_prob": 0.5, "conn_delete_prob": 0.5, "node_add_prob": 0.2, "node_delete_prob": 0.2},
    **{"compatibility_threshold": 3.0, "elitism": 2, "structural_mutation_surer": "default"},
    "initial_connection": "full_nodirect",
}
"""The values of neat-python's XOR example, from which most of its users start."""


def fresh_file(suffix: str) -> Path:
    return Path(FOLDER.name, f"{next(_numbers)}{suffix}")


def config_file(inputs: int, outputs: int, population: int, **settings: object) -> Path:
    if settings.get("num_hidden"):
        # neat-python gives each founder its own hidden nodes, so at 3.0 each is a species, and it aborts or crawls.
        settings = {"compatibility_threshold": 4.0} | settings
    sizes = {"num_inputs": inputs, "num_outputs": outputs, "pop_size": population}
    values = NeatConfig.checked(USUAL | sizes | settings).model_dump()
    values = {key: " ".join(value) if isinstance(value, tuple) else value for key, value in values.items()}
    tables = {section: {key: values.pop(key) for key in keys} for section, keys in _SECTIONS.items()}
    tables["NEAT"] |= {"fitness_criterion": "max", "fitness_threshold": 1e9}
    tables["NEAT"] |= {"reset_on_extinction": True, "no_fitness_termination": True}
    tables["DefaultGenome"] = values
    path = fresh_file(".ini")
    with path.open("w") as file:
        for section, table in tables.items():
            if section:
                print(f"[{section}]", *(f"{key} = {value}" for key, value in table.items()), sep="\n", file=file)
    return path


def population(path: Path, seed: int) -> neat.Population:
    kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    return neat.Population(neat.Config(*kinds, str(path)), seed=seed)


def train(path: Path, seed: int, generations: int, score) -> list[float]:
    """Run neat-python with `score(network, generation)`, and give the best fitness after each evaluation."""
    peer, best = population(path, seed), [-float("inf")]

    def evaluate(genomes, config):
        for _, genome in genomes:
            genome.fitness = score(neat.nn.FeedForwardNetwork.create(genome, config), peer.generation)
            best.append(max(best[-1], genome.fitness))

    peer.run(evaluate, generations)
    return best[1:]


def platformer_score(env):
    """A network's fitness in `legup/Platformer-v0`."""

    def score(network, _generation):
        observation, total, over = env.reset()[0], 0.0, False
        while not over:
            buttons = [output > 0.5 for output in network.activate(observation.tolist())]
            observation, reward, terminated, truncated, _ = env.step(buttons)
            total, over = total + reward, terminated or truncated
        return total

    return score
