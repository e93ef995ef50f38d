"""Add guidance to a Stable-Baselines3 script. The three marked lines are all that is new. Needs the sb3 extra."""

import gymnasium
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from legup.sb3 import GuidanceCallback  # 1

if __name__ == "__main__":
    model = DQN("MlpPolicy", "MountainCar-v0", learning_rate=4e-3, policy_kwargs={"net_arch": [256, 256]}, seed=1)
    guidance = GuidanceCallback(teacher="search", lessons=10)  # 2
    model.learn(5000, callback=guidance)  # 3
    model.save("car.zip")

    alone, _ = evaluate_policy(DQN.load("car.zip"), Monitor(gymnasium.make("MountainCar-v0")))
    print(f"After {guidance.run.record.answered} lessons the saved model alone has a return of {alone:.0f}.")
    print(f"See it: legup report {guidance.run.path}")
