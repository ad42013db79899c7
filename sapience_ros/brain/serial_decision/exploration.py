"""When the serial decision maker leaves its greedy choice, and for what."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import RandomState, uniform
from sapience_ros.brain.learning.levels import Heads, random_level
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

SHORTEST_SPAN_S, MEAN_SPAN_S, LONGEST_SPAN_S, LONGEST_SEARCH_S = 0.1, 0.3, 0.5, 3.0
CURIOUS_SHARE, CURIOUS_SEARCH_SHARE = 0.25, 0.8
OPTION_PROBE_SHARE = 0.2
GENTLE = 0.3


class Mode(IntEnum):
    """How one tick's levels are picked."""

    GREEDY = 0
    PROBE = 1  # noise on the greedy levels, which shows the actor what other levels would do
    HOLD = 2  # random levels, held for a span of heavy-tailed length
    CURIOUS = 3  # the levels that promise the most curiosity reward, for such a span


class Exploration(Stateful):
    """Plans each tick's mode a tick ahead, so that the habit can stand aside."""

    saved = ("age", "mode", "remaining", "held", "probed")

    def __init__(self, anatomy: Anatomy, heads: Heads, random: RandomState) -> None:
        self.anatomy, self.random = anatomy, random
        self.age = 0
        self.mode = int(Mode.GREEDY)
        self.remaining = 0
        self.held = np.zeros(len(heads.options), np.float32)
        self.probed = np.zeros(len(heads.options), np.bool_)
        self._options: list[int] = heads.options.tolist()
        self._continuous = heads.options == 0
        self._discrete = np.flatnonzero(heads.options)
        if anatomy.hindsight:
            self._discrete = self._discrete[self._discrete != anatomy.sizes.motors]

    @property
    def probe_share(self) -> float:
        """The share of ticks that are probes, where imagination does not help."""
        settings = self.anatomy.settings.serial_decision
        return max(
            1 / (1 + (self.age / self.anatomy.ticks(settings.probes_s)) ** 2),
            settings.fewest_probes,
        )

    def plan(self, *, searching: bool, spared: float) -> None:
        """Set the next tick's mode.

        Spans grow rare with age, unless it is `searching` for any reward at all. Probes grow rare more
        slowly, and a share of them is `spared` because imagination or a teacher does their job.
        """
        self.remaining = max(self.remaining - 1, 0)
        if self.remaining:
            return
        settings, ticks = self.anatomy.settings.serial_decision, self.anatomy.ticks
        span_share = max((1 + self.age / ticks(settings.spans_s)) ** -2, settings.fewest_spans)
        if searching or uniform(self.random) * ticks(MEAN_SPAN_S) < span_share:
            longest = LONGEST_SEARCH_S if searching else LONGEST_SPAN_S
            self.remaining = int(ticks(min(SHORTEST_SPAN_S / (1 - uniform(self.random)), longest)))
            curious = uniform(self.random) < (CURIOUS_SEARCH_SHARE if searching else CURIOUS_SHARE)
            self.mode = int(Mode.CURIOUS if curious else Mode.HOLD)
            self.held[:] = [random_level(options, self.random) for options in self._options]
        else:
            probes = uniform(self.random) < self.probe_share * (1 - spared)
            self.probed[:] = self._continuous
            if probes and self._discrete.size and uniform(self.random) < OPTION_PROBE_SHARE:
                self.probed[self._discrete[int(uniform(self.random) * self._discrete.size)]] = True
            self.mode = int(Mode.PROBE if probes and np.count_nonzero(self.probed) else Mode.GREEDY)

    def probe(self, greedy: Floats, *, gently: bool) -> Floats:
        """Return the greedy levels with noise on each continuous one, and now and then on one other.

        Under advice it probes `gently`: that is enough to keep the world model's motors apart.
        """
        levels, size = greedy.copy(), GENTLE if gently else 1.0
        for head, options in enumerate(self._options):
            if not options:
                levels[head] = min(max(greedy[head] + size * (2 * uniform(self.random) - 1), -1), 1)
            elif self.probed[head]:
                levels[head] = random_level(options, self.random)
        return levels
