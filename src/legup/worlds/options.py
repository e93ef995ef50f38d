"""The choices that a user has about a world."""

from typing import Any

from pydantic import Field

from legup.settings import Settings

FRAME_LIMIT = 10_000_000


class WorldOptions(Settings):
    args: dict[str, Any] = Field(default_factory=dict)
    """Passed to the environment's constructor."""
    profile: bool = True
    deterministic: bool = False
    """The user's word that a seed and the actions fix everything, which turns on the step cache."""
    varied_starts: bool = False
    """Treat seeds as making a difference, though a trial found none."""
    target: float | None = None
    """The user's own goal: a fitness to reach."""
    threshold: float | None = None
    """The same, but only for a world with no goal state: a neat-python config's `fitness_threshold`."""
    patience: int | None = Field(None, ge=0, le=FRAME_LIMIT)
    max_steps: int | None = Field(None, ge=1, le=FRAME_LIMIT)
    hold: int | None = Field(None, ge=1, le=10_000)
