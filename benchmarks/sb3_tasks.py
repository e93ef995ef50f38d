"""Plain Stable-Baselines3 on some tasks, and a judge that notes when the model alone first reaches each return."""

from dataclasses import dataclass, field

import gymnasium
import minigrid.wrappers
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

torch.set_num_threads(1)
EPISODES = 20


def car():
    return gymnasium.make("MountainCar-v0")


def door_as_in_the_zoo():
    """As floats: PPO's buffer has the space's type, and as bytes the normalised values would be cut to nothing."""
    flat = minigrid.wrappers.FlatObsWrapper(gymnasium.make("MiniGrid-DoorKey-6x6-v0"))
    return gymnasium.wrappers.DtypeObservation(flat, np.float32)


def pictures_of(name):
    """Without the mission's text, which never changes and is 95% of the Zoo's inputs."""
    pictures = minigrid.wrappers.ImgObsWrapper(gymnasium.make(name))
    return gymnasium.wrappers.FlattenObservation(pictures)


def door():
    return pictures_of("MiniGrid-DoorKey-6x6-v0")


def lava():
    return pictures_of("MiniGrid-DistShift1-v0")


@dataclass
class Task:
    algorithm: type
    make: object
    steps: int
    returns: tuple
    """A run stops when it has reached all of these, and all of `sampled`."""
    caps: tuple
    """In world steps, for the unguided, the guided and the cloned runs."""
    judged_every: int
    envs: int = 1
    normalize: bool = False
    settings: dict = field(default_factory=dict)
    sampled: tuple = ()
    """Returns to reach with sampled actions, which are `predict`'s default."""

    def model(self, seed):
        env = make_vec_env(self.make, self.envs, seed)
        env = VecNormalize(env, gamma=self.settings["gamma"]) if self.normalize else env
        return self.algorithm("MlpPolicy", env, seed=seed, device="cpu", **self.settings)


# All but DQN on MiniGrid, for which it has none, are the settings of RL Baselines3 Zoo's hyperparams/.
DQN_CAR = {"learning_rate": 4e-3, "batch_size": 128, "buffer_size": 10_000, "learning_starts": 1000, "gamma": 0.98}
DQN_CAR |= {
    "target_update_interval": 600,
    "train_freq": 16,
    "gradient_steps": 8,
    "policy_kwargs": {"net_arch": [256, 256]},
}
DQN_CAR |= {"exploration_fraction": 0.2, "exploration_final_eps": 0.07}
DQN_DOOR = DQN_CAR | {"learning_rate": 6.3e-4, "buffer_size": 50_000, "gamma": 0.9, "target_update_interval": 250}
DQN_DOOR |= {"exploration_fraction": 0.1, "exploration_final_eps": 0.1, "policy_kwargs": {"net_arch": [64, 64]}}
PPO_CAR = {"n_steps": 16, "gae_lambda": 0.98, "gamma": 0.99, "n_epochs": 4, "ent_coef": 0.0}
PPO_DOOR = {
    "n_steps": 128,
    "batch_size": 64,
    "gae_lambda": 0.95,
    "gamma": 0.99,
    "n_epochs": 10,
    "learning_rate": 2.5e-4,
}
TASKS = {
    "dqn-car": Task(DQN, car, 120_000, (-150, -130, -110), (120_000, 55_000, 30_000), 1000, settings=DQN_CAR),
    "ppo-car": Task(
        PPO, car, 1_000_000, (-150, -130, -110), (500_000, 165_000, 80_000), 4096, 16, True, PPO_CAR, (-150, -130)
    ),
    "dqn-door": Task(DQN, door, 100_000, (0.9,), (80_000, 40_000, 40_000), 1000, settings=DQN_DOOR),
    "dqn-lava": Task(DQN, lava, 100_000, (0.9,), (40_000, 20_000, 20_000), 1000, settings=DQN_DOOR),
    "ppo-door": Task(PPO, door_as_in_the_zoo, 100_000, (0.9,), (100_000, 50_000, 50_000), 1024, 8, True, PPO_DOOR),
}


def mean_return(model, normalize, envs, deterministic=True, give_up_below=None):
    """On episodes that training never sees. `give_up_below` is for MiniGrid, where no return is above 1."""
    together, returns = len(envs) if give_up_below is None else 1, []
    for first in range(0, len(envs), together):
        live = {index: envs[index].reset(seed=10**6 + index)[0] for index in range(first, first + together)}
        totals = dict.fromkeys(live, 0.0)
        while live:
            actions, _ = model.predict(normalize(np.array([*live.values()])), deterministic=deterministic)
            for index, action in zip([*live], actions, strict=True):
                live[index], reward, *ended, _ = envs[index].step(action)
                totals[index] += reward
                if any(ended):
                    del live[index]
        returns += totals.values()
        if give_up_below and sum(returns) + len(envs) - len(returns) < give_up_below * len(envs):
            break
    return sum(returns) / len(envs)


class Judge(BaseCallback):
    """Its own steps are counted for no one. `other_steps` gives those that guidance has simulated so far."""

    def __init__(self, task, cap, other_steps=lambda: 0):
        super().__init__()
        self.task, self.other_steps, self.cap = task, other_steps, cap
        self.reached, self.curve, self.envs = {}, [], [task.make() for _ in range(EPISODES)]

    def scores(self, model):
        """By each target. The Zoo lets PPO sample its actions in MiniGrid, so there the better way counts."""
        scaler = self.model.get_vec_normalize_env()
        normalize = scaler.normalize_obs if scaler else lambda observations: observations
        bar = None if self.task.make is car else self.task.returns[0]
        with torch.random.fork_rng():
            ways = (True, False) if isinstance(model, PPO) else (True,)
            means = [mean_return(model, normalize, self.envs, way, bar) for way in ways]
        sampled = {f"{target} sampled": means[-1] for target in self.task.sampled}
        return {str(target): max(means) if bar else means[0] for target in self.task.returns} | sampled

    def _on_step(self):
        if self.num_timesteps % self.task.judged_every >= self.task.envs:
            return True
        steps, scores = self.num_timesteps + self.other_steps(), self.scores(self.model)
        self.curve.append((steps, *(round(score, 2) for score in dict.fromkeys(scores.values()))))
        for target, score in scores.items():
            if score >= float(target.split()[0]) and steps <= self.cap:
                self.reached.setdefault(target, steps)
        return len(self.reached) < len(scores) and steps < self.cap
