"""Guide a learner of your own: here a simple evolution strategy."""

import numpy as np

import legup


class Strategy:
    """Tries weights around a mean, and moves the mean to the best fifth of them."""

    def __init__(self, inputs, outputs, population, seed):
        self.layers, self.population = legup.Layers(inputs, outputs), population
        self.rng, self.mean = np.random.default_rng(seed), np.zeros(self.layers.size)

    def ask(self):
        self.tried = self.rng.normal(self.mean, 0.5, (self.population, self.layers.size))
        return self.layers(self.tried)

    def tell(self, fitness):
        self.mean = self.tried[np.argsort(-fitness)[: self.population // 5]].mean(axis=0)


if __name__ == "__main__":
    legup.check_learner(Strategy)
    for teacher in ("none", "search"):
        run = legup.train("platformer", learner=Strategy, teacher=teacher, population=50, generations=40, seed=1)
        print(f"teacher {teacher}: {run.standing.fitness:.0f} pixels after {run.generations} generations")
