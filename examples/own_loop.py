"""Guide a training loop of your own: here Q-learning with a table."""

import gymnasium
import numpy as np

import legup


def train(teacher, episodes=400):
    env, rng = gymnasium.make("FrozenLake-v1", map_name="8x8", is_slippery=False), np.random.default_rng(1)
    values = np.zeros((env.observation_space.n, env.action_space.n))

    def policy(state):
        return values[state].argmax()

    def learn(state, action, reward, following, terminated):
        values[state, action] += 0.5 * (
            reward + 0.95 * values[following].max() * (not terminated) - values[state, action]
        )

    with legup.Guided(env, policy, teacher=teacher, seed=1) as env:
        for _ in range(episodes):
            (state, _), ended = env.reset(), False
            while not ended:
                action = rng.integers(4) if rng.random() < 0.2 else policy(state)
                following, reward, terminated, truncated, info = env.step(action)
                learn(state, info["taken_action"], reward, following, terminated)  # a memory may have acted instead
                state, ended = following, terminated or truncated
    print(f"teacher {teacher}: {env.guide.run.record.answered} lessons, and the start is worth {values[0].max():.2f}")


if __name__ == "__main__":
    train("none")
    train("search")
