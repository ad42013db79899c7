"""The tick rule, with no ROS in it: a phase runs once a tick, when its inputs are in or at its deadline."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Observation, Signal, Sizes
from sapience_ros.brain.wiring import PHASES, TOPICS, Input, Phase, run_phase

MISSED_TICKS = 3  # after which nobody waits for a writer
COMMAND_BY = 0.75  # the share of a tick after which reflex stops waiting


def depth(phase: Phase) -> int:
    """Return the length of the longest chain of phases that ends with this one, within a tick."""
    needed = {read.topic for read in phase.reads if not read.lag}
    return 1 + max((depth(earlier) for earlier in PHASES if needed & set(earlier.writes)), default=0)


# Each phase's deadline, as a share of the tick. They are staggered, so that a phase that gives up on
# an input still reaches the next one in time.
DEADLINES = {phase: COMMAND_BY * depth(phase) / (1 + max(map(depth, PHASES))) for phase in PHASES}


def silence_s(period_s: float) -> float:
    """Return how long `reflex` and `senses` bear each other's silence before they stop the robot."""
    return max(0.3, 2 * period_s)


class Inbox:
    """The recent signals on some topics, and which of their writers are alive."""

    def __init__(self, sizes: Sizes, topics: Iterable[str], expected: Iterable[str], tick: int) -> None:
        """Begin before `tick`. Only writers of the `expected` topics are waited for until first heard."""
        self.sizes = sizes
        self.tick = tick - 1
        self.held: dict[str, dict[int, Signal]] = {topic: {} for topic in topics}
        self._missed = {topic: 0 if topic in expected else MISSED_TICKS + 1 for topic in self.held}
        self._headerless: set[str] = set()
        self._written: dict[str, deque[int]] = {topic: deque(maxlen=2) for topic in self.held}

    def begin(self, tick: int) -> None:
        """Move on to a tick, which after a restart may be any tick."""
        for topic, signals in self.held.items():
            recent = range(tick - MISSED_TICKS - 1, tick + 2)
            self.held[topic] = {when: signal for when, signal in signals.items() if when in recent}
            self._missed[topic] += 1
        self.tick = tick

    def put(self, topic: str, signal: Signal) -> bool:
        """Take a signal, and return whether it shows that the topic has a second writer.

        One with no tick counts as current, and goes on doing so while its writer lives.
        """
        if signal.tick < 0:
            clash = False
            signal.tick = self.tick
            self._headerless.add(topic)
        else:
            clash = signal.tick in self._written[topic] or (topic in self._headerless and self.alive(topic))
            self._headerless.discard(topic)
            self._written[topic].append(signal.tick)
        if abs(signal.tick - self.tick) <= MISSED_TICKS:
            self.held[topic][signal.tick] = signal
            self._missed[topic] = max(self.tick - signal.tick, 0)
        return clash

    def alive(self, topic: str) -> bool:
        """Whether a topic's writer has kept up in the last few ticks."""
        return self._missed[topic] <= MISSED_TICKS

    def ready(self, read: Input) -> bool:
        """Whether there is nothing more to wait for."""
        return self.tick - read.lag in self.held[read.topic] or not self.alive(read.topic)

    def current(self, topic: str) -> Signal | None:
        """Return this tick's signal, if it has come."""
        if self.tick in self.held[topic] or (topic in self._headerless and self.alive(topic)):
            return self.get(Input(topic))
        return None

    def get(self, read: Input) -> Signal:
        """Return the signal asked for; or else the newest, marked stale; or a blank from a dead writer."""
        signals, wanted = self.held[read.topic], self.tick - read.lag
        if wanted in signals:
            return signals[wanted]
        earlier = [when for when in signals if when < wanted]
        alive = self.alive(read.topic)
        signal = copy.copy(signals[max(earlier)]) if earlier and alive else TOPICS[read.topic](self.sizes)
        signal.stale = alive and read.topic not in self._headerless
        return signal


class Schedule:
    """Runs one region's phases in the table's order."""

    def __init__(self, name: str, region: Region, inbox: Inbox) -> None:
        self.region, self.inbox = region, inbox
        self.phases = [phase for phase in PHASES if phase.region == name]
        self.pending: list[Phase] = []
        self.observation = Observation(region.sizes)
        self.missed = 0

    def begin(self, observation: Observation) -> None:
        """Start a tick. The caller has first run whatever was left of the last one."""
        self.inbox.begin(observation.tick)
        self.observation, self.pending = observation, self.phases.copy()

    def run(self, elapsed: float) -> Iterator[Mapping[str, Signal]]:
        """Run each phase that is ready, or is due `elapsed` of the way through the tick.

        Yield its outputs before running the next, so that they can be published first.
        """
        while self.pending:
            phase = self.pending[0]
            if not all(map(self.inbox.ready, phase.reads)):
                if elapsed < DEADLINES[phase]:
                    return
                self.missed += 1
            del self.pending[0]
            yield run_phase(phase, self.region, [self.observation, *map(self.inbox.get, phase.reads)])
