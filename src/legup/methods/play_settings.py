"""The settings of guided play."""

from typing import Literal

from pydantic import Field

from legup.learners.neat.config import NeatConfig
from legup.settings import Settings


class Guidance(Settings):
    stall: int = Field(3, ge=1)
    """Generations without a rise before asking."""
    tolerance: float = Field(0.01, ge=0)
    """A rise smaller than this share of the gain so far is none."""
    buffer: float | None = Field(None, ge=0)
    """How much progress to rewind; by default the world's figure, else a quarter of the champion's."""
    similarity: Literal["angle", "distance", "own"] = "angle"
    threshold: float = Field(0.015, ge=0, le=1e100)
    replace_within: float | None = Field(None, ge=0)
    """A lesson replaces a memory from within this much progress of it; by default a tenth of the buffer."""
    hidden: int = Field(15, ge=1, le=1000)
    single_action: bool = False
    """Remember only a lesson's last action."""
    rehearse: bool = True
    """Choose moments at which a memory will be recalled, and keep one only if the champion then gets further."""


class PlaySettings(Settings):
    seed: int = Field(0, ge=0, lt=2**63)
    fixed_start: bool = False
    episodes: int = Field(3, ge=1, le=1000)
    """For each genome and generation, where starts vary."""
    neat: NeatConfig = Field(default_factory=NeatConfig)
    guidance: Guidance = Field(default_factory=Guidance)
