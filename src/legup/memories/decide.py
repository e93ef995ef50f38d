"""Choosing the action for a frame: a memory if one is recalled, else the network.

A mind is three numbers: the memory that is acting (or NOTHING), its part, and the frames left of that part or of the
network's last decision. A memory plays to its end unless a newer one is recalled.
"""

from typing import Any, NamedTuple

import numpy as np

from legup.arrays import Array
from legup.errors import InputError
from legup.jit import inlined, inner, kernel
from legup.memories.memory import Memories, Responses
from legup.memories.recall import NOTHING, Triggers, recall
from legup.networks.networks import Networks
from legup.networks.wiring import Wiring, activate
from legup.worlds.actions import Actions, decode

MEMORY, PART, FRAMES_LEFT = range(3)


class Brain(NamedTuple):
    wiring: Wiring
    signed: bool
    hold: int
    slots: Array
    responses: Responses
    scratch: Array
    """Values for the memories' networks."""


def pack_brain(networks: Networks, memories: Memories, actions: Actions, hold: int) -> tuple[Any, ...]:
    """A brain as plain tuples, which Numba dispatches on several times faster than on named ones."""
    first_part, durations, wiring = memories.responses
    responses = first_part, durations, tuple(wiring)
    return tuple(networks.wiring), networks.anatomy.signed, hold, actions.slots, responses, np.zeros(wiring.width)


@inlined
def unpack_brain(packed: Any) -> Brain:
    wiring, signed, hold, slots, responses, scratch = packed
    return Brain(
        Wiring(*wiring), signed, hold, slots, Responses(responses[0], responses[1], Wiring(*responses[2])), scratch
    )


@inlined
def is_due(mind: Any, recalled: int, view_changed: bool) -> Any:
    """Whether `decide` could change the action."""
    return mind[FRAMES_LEFT] == 0 or recalled > mind[MEMORY] or (view_changed and mind[MEMORY] != NOTHING)


@inlined
def decide(brain: Brain, network: int, mind: Any, recalled: int, stimulus: Any, values: Any, action: Any) -> int:
    """Set `action`. Returns 1 for a new decision, and 0 while a memory's part goes on."""
    responses, fresh = brain.responses, mind[FRAMES_LEFT] == 0
    if fresh and mind[MEMORY] != NOTHING:
        mind[PART] += 1
        if mind[PART] == responses.first_part[mind[MEMORY] + 1]:
            mind[MEMORY] = NOTHING
    if recalled > mind[MEMORY]:
        mind[MEMORY], mind[PART], fresh = recalled, responses.first_part[recalled], True
    if mind[MEMORY] == NOTHING:
        mind[FRAMES_LEFT] = brain.hold
        decode(brain.slots, activate(brain.wiring, network, stimulus, values), brain.signed, action)
    else:
        if fresh:
            mind[FRAMES_LEFT] = responses.durations[mind[PART]]
        _respond(responses.wiring, mind[PART], stimulus, brain.scratch, brain.slots, action)
    return int(fresh)


@inner
def _respond(wiring: Wiring, part: int, stimulus: Any, values: Any, slots: Any, action: Any) -> None:
    decode(slots, activate(wiring, part, stimulus, values), wiring.recurrent, action)


class Minds:
    """The minds of episodes that are stepped from Python. `players` (lanes,) says which network plays each."""

    def __init__(self, networks: Networks, memories: Memories, actions: Actions, hold: int) -> None:
        self._networks, self._recall, self._width = networks, memories.recall(), actions.width
        self._fixed = pack_brain(networks, memories, actions, hold), tuple(self._recall.triggers)
        self.decisions = 0

    def begin(self, players: Array) -> None:
        wiring = self._networks.wiring
        self.minds = np.tile(np.array([NOTHING, 0, 0], np.int64), (len(players), 1))
        values = np.zeros((len(players) if wiring.recurrent else 1, wiring.width))
        self._lanes = players, self.minds, values, np.zeros((len(players), self._width))

    def act(self, live: Array, stimuli: Array) -> Array:
        """(live, inputs) -> (live, width)"""
        actions = np.empty((len(live), self._width))
        decisions = _act(*self._fixed, self._lanes, live, stimuli, actions)
        self._networks.reraise()
        self._recall.reraise()
        if decisions < 0:
            raise InputError(
                "An observation holds NaN or infinity. A network needs finite numbers: check the environment."
            )
        self.decisions += decisions
        return actions


@kernel
def _act(packed: Any, packed_triggers: Any, lanes: Any, live: Any, stimuli: Any, out: Any) -> int:
    """Returns the number of decisions, or -1 for a stimulus that is not finite."""
    brain, triggers = unpack_brain(packed), Triggers(*packed_triggers)
    players, minds, values, held = lanes
    decisions = 0
    for row in range(len(live)):
        lane, stimulus = live[row], stimuli[row]
        for value in stimulus:
            if not abs(value) < np.inf:
                return -1
        mind, recalled = minds[lane], recall(triggers, stimulus) if len(triggers.points) else NOTHING
        if is_due(mind, recalled, True):
            own = values[lane * brain.wiring.recurrent]
            decisions += decide(brain, players[lane], mind, recalled, stimulus, own, held[lane])
        mind[FRAMES_LEFT] -= 1
        for i in range(held.shape[1]):
            out[row, i] = held[lane, i]
    return decisions
