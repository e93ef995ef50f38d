"""The fastest rollouts for a world."""

from legup.rollouts.fused import Fused
from legup.rollouts.lockstep import Lockstep
from legup.rollouts.rollouts import Rollouts
from legup.worlds.catalog import Recipe
from legup.worlds.platformer.world import Platformer


def open_rollouts(recipe: Recipe, workers: int = 1, cache_megabytes: float = 0) -> Rollouts:
    world = recipe.open()
    if isinstance(world, Platformer):
        return Fused(world, workers)
    if workers == 1:
        return Lockstep(world, cache_megabytes)
    from legup.rollouts.branches import Branches
    from legup.rollouts.workers import Workers

    shared = world.facts.slow and world.facts.deterministic and cache_megabytes
    return (Branches if shared else Workers)(world, recipe, cache_megabytes, workers)
