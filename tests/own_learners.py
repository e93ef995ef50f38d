"""Learners as a user would write them, right and wrong."""

import numpy as np

import legup


class Climber:
    sign = 1

    def __init__(self, inputs, outputs, population, seed):
        self.layers, self.population = legup.Layers(inputs, outputs, [3]), population
        self.rng, self.best = np.random.default_rng(seed), np.zeros(self.layers.size)

    def ask(self):
        self.tried = self.rng.normal(self.best, 0.5, (self.population, self.layers.size))
        return self.layers(self.tried)

    def tell(self, fitness):
        self.best = self.tried[np.argmax(self.sign * fitness)]


class Minimiser(Climber):
    sign = -1


class Unseeded(Climber):
    def __init__(self, inputs, outputs, population, seed):
        super().__init__(inputs, outputs, population, None)


class Short(Climber):
    def ask(self):
        return self.layers(np.zeros((self.population - 1, self.layers.size)))


class Bare(Climber):
    def ask(self):
        return np.zeros((self.population, self.layers.size))


class Deaf(Climber):
    tell = None
