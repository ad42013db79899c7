"""What every region has."""

from __future__ import annotations

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.replay import Scorer
from sapience_ros.brain.signals import Observation, Signal
from sapience_ros.brain.state import Stateful


class Region(Stateful):
    """A part of the brain. Its phases are the methods that the wiring table names."""

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy
        self.sizes = anatomy.sizes
        self.last_tick = -2
        self.credit = 0.0  # the part of an update that is still owed

    def follows(self, observation: Observation, *inputs: Signal) -> bool:
        """Whether this tick carries straight on from the last one that it was asked about.

        It does not at an episode's start, after a missed tick, or next to a tick with stale input.
        """
        carries_on = observation.tick == self.last_tick + 1 and not observation.gap
        sound = not observation.stale
        for signal in inputs:
            sound = sound and not (signal.stale or signal.blank)
        self.last_tick = observation.tick if sound and not observation.ends_episode else -2
        return carries_on and sound

    @property
    def practises(self) -> bool:
        """Whether it has slow work to do."""
        return type(self).update is not Region.update

    def practise(self) -> None:
        """Make a learning tick's updates, after its phases.

        In real time this runs in a thread of its own, beside the phases of later ticks.
        """
        updates, self.credit = divmod(self.credit + self.anatomy.settings.effort, 1)
        for _ in range(int(updates)):
            self.update()

    def update(self) -> None:
        """Learn a little from what the phases have kept. Slow work belongs here."""

    def forget_rewards(self) -> None:
        """Drop whatever would go on teaching a reward that has been changed."""

    def rescore(self, score: Scorer) -> None:
        """Take up a changed reward that can be worked out for past steps."""
        self.forget_rewards()
