"""The nes-py back end."""

from typing import Any

from legup.arrays import Array
from legup.worlds.emulators.console import Console

_STATE_BYTES = 263_000


class NesConsole(Console):
    """Drives any of nes-py's environments, through its public methods alone."""

    buttons = useful = ("A", "B", "SELECT", "START", "UP", "DOWN", "LEFT", "RIGHT")

    def __init__(self, env: Any) -> None:
        self._env = env
        env.reset()
        self.ram = memoryview(env.ram)

    def step(self, mask: int) -> tuple[float, bool]:
        # Its reward is left aside: the counters behind it are not in a saved state.
        _, _, terminated, truncated, _ = self._env.step(mask)
        return 0.0, terminated or truncated

    def picture(self) -> Array:
        return self._env.screen

    def save(self) -> tuple[Any, int]:
        return self._env.dump_state(), _STATE_BYTES

    def load(self, state: Any) -> None:
        self._env.load_state(state)

    def close(self) -> None:
        if self._env is not None:
            self.ram = None  # it points into the emulator
            self._env.close()
            self._env = None
