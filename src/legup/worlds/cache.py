"""The step cache. In a deterministic world, episodes that have acted alike are in the same state.

So keep a tree of the actions taken from each seed, and simulate only its new edges. An edge is one frame, and its
node keeps the stimulus, so that a memory made later is still recalled there.
"""

from collections import OrderedDict
from typing import Any

import numpy as np

from legup.arrays import Array
from legup.errors import InputError
from legup.worlds.world import Episode, Lane, World

_NODE_BYTES = 700
"""What a node takes beside its stimulus, rounded up."""
_SNAPSHOTS, _SNAPSHOT_EVERY = 4096, 16
_CHECK_EVERY = 64
"""One in so many episodes that were served wholly from the tree is played again for real."""


class _Node:
    __slots__ = ("action", "children", "done", "frame", "parent", "progress", "score", "stimulus", "used")

    def __init__(self, parent: "_Node | None", action: bytes, real: Episode, now: int) -> None:
        self.parent, self.action, self.used = parent, action, now
        self.children: dict[bytes, _Node] = {}
        self.stimulus, self.progress, self.frame = real.stimulus, real.progress, real.frame
        self.done, self.score = real.done, real.score()


class StepCache:
    def __init__(self, world: World, megabytes: float) -> None:
        self.world = world
        self.capacity = int(megabytes * 1e6 / (_NODE_BYTES + 4 * world.senses.inputs))
        self.size = self.now = self.whole_hits = 0
        self.roots: dict[int, _Node] = {}
        self.snapshots: OrderedDict[_Node, Any] = OrderedDict()

    def tidy(self) -> None:
        """Call between batches. When nearly full, forget what has gone unused the longest, down to half."""
        self.now += 1
        if self.size < 0.9 * self.capacity:
            return
        nodes = list(self.roots.values())
        for node in nodes:
            nodes.extend(node.children.values())
        # A node was used no later than its parent, and comes after it here, so no kept node loses its parent.
        nodes.sort(key=lambda node: -node.used)
        self.size = min(len(nodes), self.capacity // 2)
        forgotten = set(nodes[self.size :])
        for node in forgotten:
            self.snapshots.pop(node, None)
            if node.parent:
                del node.parent.children[node.action]
        self.roots = {seed: root for seed, root in self.roots.items() if root not in forgotten}


class CachedLane(Lane):
    """Walks the tree. Its real episode lags behind, and catches up only when there is a new edge to simulate."""

    def __init__(self, cache: StepCache) -> None:
        self.world, self._cache, self._real = cache.world, cache, cache.world.episode()
        self._real_at: _Node | None = None

    @property
    def simulated(self) -> int:  # type: ignore[override]
        return self._real.simulated

    def reset(self, seed: int) -> None:
        cache, self._seed, self._real_at = self._cache, seed, None
        root = cache.roots.get(seed)
        if root is None:
            self._real.reset(seed)
            root = self._grow(None, b"")
        self._arrive(root)

    def advance(self, action: Array, frames: int = 1) -> None:
        key = action.tobytes()
        for _ in range(frames):
            if self.done:
                return
            node = self._node.children.get(key)
            if node is None:
                self._catch_up()
                self._real.advance(action)
                node = self._grow(self._node, key)
            self._arrive(node)
            if node.done and self._real_at is not node:
                self._cache.whole_hits += 1
                if self._cache.whole_hits % _CHECK_EVERY == 1:
                    self._catch_up()

    def _arrive(self, node: _Node) -> None:
        node.used = self._cache.now
        self._node, self.stimulus, self.progress, self.frame = node, node.stimulus, node.progress, node.frame
        self.done = node.done

    def _grow(self, parent: _Node | None, action: bytes) -> _Node:
        cache = self._cache
        kept = cache.size < cache.capacity
        node = self._real_at = _Node(parent if kept else None, action, self._real, cache.now)
        if kept:
            cache.size += 1
            if parent:
                parent.children[action] = node
            else:
                cache.roots[self._seed] = node
            if self.world.facts.snapshots and node.frame % _SNAPSHOT_EVERY == 0 and not node.done:
                cache.snapshots[node] = self._real.snapshot()
                if len(cache.snapshots) > _SNAPSHOTS:
                    cache.snapshots.popitem(last=False)
        return node

    def _catch_up(self) -> None:
        node, path, snapshots = self._node, [], self._cache.snapshots
        while node is not self._real_at and node.parent and node not in snapshots:
            path.append(node)
            node = node.parent
        if node is not self._real_at:
            if node in snapshots:
                snapshots.move_to_end(node)
                self._real.restore(snapshots[node])
            else:
                self._real.reset(self._seed)
            self._verify(node)
        for node in reversed(path):
            self._real.advance(np.frombuffer(node.action))
            self._verify(node)

    def _verify(self, node: _Node) -> None:
        real, self._real_at = self._real, node
        same = real.stimulus.tobytes() == node.stimulus.tobytes() and real.done == node.done
        if not same or (real.progress != node.progress and np.isfinite(node.progress)):
            raise InputError(
                f"{self.world.facts.name} was taken to be deterministic, but at step {node.frame} the same seed and "
                "actions gave something else. Train it with --no-cache."
            )

    def score(self) -> tuple[float, float, bool]:
        return self._node.score

    def close(self) -> None:
        self._real.close()
