"""A brain rests while every tick pays the most that any has, and there is nothing to do but not fall.

A flawless learner sees nothing that would correct it, so each further step of learning is a step at random.
A resting one changes nothing, and wakes at the first fall. So it comes to rest on a policy that never falls.
"""

from __future__ import annotations

from typing import NamedTuple

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.signals import Observation, Source


class Contentment(NamedTuple):
    """What the rewards so far say about whether anything is left to learn."""

    best: float = 0.0  # the highest reward, if any was above 0
    fallen: bool = False  # whether an episode has terminated
    ticks: int = 0  # in a row that paid `best`

    def after(self, observation: Observation) -> Contentment:
        """Return it a tick later. A person who takes the controls wants to teach, which ends a rest."""
        reward, fell = observation.reward, bool(observation.terminated)
        if observation.gap and not fell:
            return self
        failed = fell or observation.outcome < 0
        flawless = reward == self.best and not failed and observation.source != Source.TELEOP
        return Contentment(max(self.best, reward), self.fallen or fell, self.ticks + 1 if flawless else 0)

    def rests(self, anatomy: Anatomy) -> bool:
        """Whether to stop learning and exploring. With no pay or no fall, there may be a goal yet to find."""
        seconds = anatomy.settings.rest_after_s
        return seconds is not None and self.best > 0 and self.fallen and self.ticks >= anatomy.ticks(seconds)
