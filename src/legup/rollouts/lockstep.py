"""The rollout for worlds written in Python: episodes move together, with one kernel call a frame for all of them."""

from collections.abc import Sequence

import numpy as np

from legup.arrays import Array
from legup.memories.agent import Agent
from legup.memories.decide import Minds
from legup.memories.memory import Memories
from legup.networks.networks import Networks
from legup.rollouts.rollouts import Played, Rollouts, gather
from legup.worlds.cache import StepCache
from legup.worlds.cached import CachedEpisode, CachedWorld
from legup.worlds.lesson import Trace
from legup.worlds.world import Batch, Episodes, Lane, Scores, World


class Lockstep(Rollouts):
    def __init__(self, world: World, cache_megabytes: float) -> None:
        self._cache = StepCache(world, cache_megabytes) if cache_megabytes and world.facts.deterministic else None
        self.world = CachedWorld(self._cache) if self._cache and world.facts.slow else world
        self._lanes: list[Lane] = []

    def play(self, networks: Networks, memories: Memories, seeds: Sequence[int], bulk: bool = False) -> Played:
        hold = self.world.facts.hold
        stride = 1 if len(memories.live) else hold  # with nothing to recall, only decisions need a look
        minds = Minds(networks, memories, self.world.actions, hold // stride)
        players, all_seeds = np.arange(len(networks)).repeat(len(seeds)), list(seeds) * len(networks)
        if bulk and (vector := self.world.vector(all_seeds)):
            parts = [_finish(vector, minds, players, stride)]
        else:
            step = self.world.lanes
            parts = [
                _finish(self._batch(all_seeds[start : start + step]), minds, players[start : start + step], stride)
                for start in range(0, len(players), step)
            ]
        played = gather(parts)
        return played._replace(scores=Scores(*(column.reshape(len(networks), -1) for column in played.scores)))

    def _batch(self, seeds: Sequence[int]) -> Batch:
        if self._cache:
            self._cache.tidy()
        while len(self._lanes) < len(seeds):
            self._lanes.append(CachedEpisode(self._cache) if self._cache else self.world.episode())
        return Episodes(self._lanes, seeds)

    def trace(self, network: Networks, memories: Memories, seed: int) -> Trace:
        self._batch([seed])
        world, lane = self.world, self._lanes[0]
        agent = Agent(network, memories, world.senses, world.actions, world.facts.hold)
        actions, recalled, stimuli, progress = [], [], [lane.stimulus], [lane.progress]
        while not lane.done:
            actions.append(agent.respond(lane.stimulus))
            recalled.append(agent.recalled)
            lane.advance(actions[-1])
            stimuli.append(lane.stimulus)
            progress.append(lane.progress)
        return Trace(seed, np.array(actions), np.array(recalled), np.array(stimuli), np.array(progress))

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()


def _finish(batch: Batch, minds: Minds, players: Array, stride: int) -> Played:
    minds.begin(players)
    decisions, recalls = minds.decisions, minds.recalls.copy()
    while len(batch.live):
        batch.advance(minds.act(batch.live, batch.stimuli), stride)
    return Played(batch.scores(), minds.decisions - decisions, batch.simulated, minds.recalls - recalls)
