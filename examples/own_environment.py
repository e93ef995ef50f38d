"""Train in an environment of your own, with a teacher of your own."""

import gymnasium
import numpy as np

import legup

CODE = np.random.default_rng(0).integers(8, size=30).tolist()


class Safe(gymnasium.Env):
    """Thirty digits open it. It shows how many have been right, and a wrong one ends the attempt."""

    observation_space = gymnasium.spaces.Discrete(len(CODE) + 1)
    action_space = gymnasium.spaces.Discrete(8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.entered = 0
        return self.entered, {}

    def step(self, action):
        right = action == CODE[self.entered]
        self.entered += right
        return self.entered, float(right), not right or self.entered == len(CODE), False, {}


def locksmith(question):
    """Shows the digits from the question's moment to three beyond where the learner is stuck."""
    return CODE[question.observation : int(question.fitness) + 3]


if __name__ == "__main__":
    print(legup.check_world(Safe, target=len(CODE)))
    for teacher in (None, locksmith):
        run = legup.train(Safe, teacher=teacher, target=len(CODE), deterministic=True, population=50, seed=1)
        print(f"{len(run.memories)} memories: {max(run.best):.0f} digits after {run.generations} generations")
