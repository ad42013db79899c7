"""How the serial decision maker strays from the best action that it knows."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.levels import level_of
from sapience_ros.brain.learning.network import youth
from sapience_ros.brain.serial_decision.actor import Actor
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

BABBLING_TICKS = 200
RELAPSES_HZ = 1.5  # how often it babbles again for a span, under a reward that says nothing
SHORTEST_HOLD_S, LONGEST_HOLD_S = 0.1, 1.0
NOISE_S = 0.2  # how long the noise on a continuous level lasts
# As far as it cannot try options in imagination, it has whims. It follows one with odds exp(-regret / doubt).
# The doubt is by how surprising outcomes are in that place (after Tokic, 2010), or by how much less it
# expects now than it usually does there: a choice that always fails would never surprise it.
DOUBT, IRRESISTIBLE = 2.0, 1e4  # the critic widens the gaps between options about so many times
PLACE_STEPS, USUAL_STEPS = 10, 200


class Exploration(Stateful):
    """At first it babbles, holding random levels for spans of heavy-tailed length. Then it samples the actor.

    What it will do is drawn a tick ahead, so that the habit can stand aside for what it cannot copy.
    """

    saved = ("draws", "noise", "held", "remaining", "relapsing", "surprises", "usual_surprise", "values")

    def __init__(self, anatomy: Anatomy, actor: Actor) -> None:
        self.anatomy, self.actor, self.code = anatomy, actor, anatomy.actions
        self.noise = np.zeros(self.code.width, np.float32)
        self.held = np.zeros(len(self.code.options), np.float32)
        self.draws = self.remaining = 0
        self.relapsing = False  # whether it will babble on the next tick
        self.surprises, self.values = np.zeros((2, anatomy.sizes.root))
        self.usual_surprise = 0.0

    def note(self, place: int, value: float, dopamine: float) -> None:
        """Remember the value of a step from one of the root's kernels, and how surprising it was."""
        self.values[place] += (value - self.values[place]) / PLACE_STEPS
        self.surprises[place] += (abs(dopamine) - self.surprises[place]) / PLACE_STEPS
        self.usual_surprise += (abs(dopamine) - self.usual_surprise) / USUAL_STEPS

    def merits(self, place: int, value: float, advantages: Floats) -> Floats:
        """Return the advantages of a state's options, in doubts."""
        doubt = max(self.surprises[place], self.usual_surprise, self.values[place] - value, 1e-30)
        return advantages / np.float32(DOUBT * doubt)

    def explore(
        self, outputs: Floats, merits: Floats, experience: int, silence: float, model_error: float
    ) -> tuple[Floats, bool]:
        """Return levels for the actor's outputs, and whether the habit should stand aside next."""
        self.draws += 1
        random = self.anatomy.random("exploration", self.draws)
        strength = self.anatomy.settings.serial_decision.exploration
        if experience < BABBLING_TICKS * min(strength, 1):
            return self._babble(random), True
        chance = (
            min(strength, 1) * self.anatomy.smooth_share * silence**2 / self.anatomy.ticks(1 / RELAPSES_HZ)
        )
        relapsing, self.relapsing = (
            self.relapsing,
            self.anatomy.random("relapse", self.draws).random() < chance,
        )
        if relapsing:
            levels = self._babble(random)
            self.relapsing = self.relapsing or self.remaining > 0
            return levels, self.relapsing
        now, count = self.noise.copy(), self.code.continuous
        self.noise[:] = self.actor.noise(1, random)[0]
        kept = math.exp(-1 / self.anatomy.ticks(NOISE_S))
        self.noise[:count] = kept * now[:count] + math.sqrt(1 - kept**2) * self.noise[:count]
        if random.random() < max(1 - self.anatomy.smooth_share, model_error**2):
            self._add_whims(now, merits / youth(experience), random)
        noises = np.float32(strength) * np.stack([now, self.noise, np.zeros_like(now)])
        action, coming, best = self.actor.actions(np.tile(outputs, (3, 1)), noises)
        return self.code.decode(action), self.relapsing or not np.array_equal(coming[count:], best[count:])

    def _add_whims(self, noise: Floats, merits: Floats, random: np.random.Generator) -> None:
        for columns in self.code.choices.values():
            offered = merits[columns.start - self.code.continuous : columns.stop - self.code.continuous]
            whim = random.integers(len(offered))
            if offered.max() - offered[whim] < random.exponential():
                noise[columns.start + whim] = IRRESISTIBLE

    def _babble(self, random: np.random.Generator) -> Floats:
        if self.remaining < 1:
            self.remaining = int(
                self.anatomy.ticks(min(SHORTEST_HOLD_S / (1 - random.random()), LONGEST_HOLD_S))
            )
            self.held[:] = [
                level_of(int(random.integers(count)), count) if count else random.uniform(-1, 1)
                for count in self.code.options
            ]
        self.remaining -= 1
        return self.held
