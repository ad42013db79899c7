"""The serial decision maker as Streeter published it: one layer of weights, taught by dopamine as it goes.

    V = Σ context × critic        ΔV ∝ δ        baseline + Σ_heads preference(level) → δ + curiosity

Each motor and gate takes a level with odds exp(gain × preference). It has no replay and no imagination.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.learning.levels import STEPS, add_basis, lay_out, level_of, preference, winner
from sapience_ros.brain.learning.readout import Contexts, Readout
from sapience_ros.brain.region import Region
from sapience_ros.brain.serial_decision.dopamine import Dopamine, Transition
from sapience_ros.brain.serial_decision.pvlv import Pvlv
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Curiosity,
    Foresight,
    Gate,
    History,
    Lessons,
    Observation,
    Trend,
    Weights,
)

CRITIC, BASELINE, FIRST_PREFERENCE = 0, 1, 2
STAKES_TICKS = 1000


class PaperDecision(Region):
    """What `profile: paper` chooses with. Its dopamine is PVLV, unless it is given another."""

    saved = ("last_tick", "now", "values", "dopamine", "stakes", "age")
    critic_rate, actor_rate, gain = 0.2, 0.05, 5.0

    def __init__(self, anatomy: Anatomy, dopamine: Dopamine | None = None) -> None:
        super().__init__(anatomy)
        self.contexts = Contexts(anatomy)
        self.before, self.now = self.contexts.blank(), self.contexts.blank()
        self.heads = lay_out([*anatomy.shape.motors, *[len(Gate)] * self.sizes.cells], FIRST_PREFERENCE)
        self.values = Readout(anatomy, self.contexts.rows, self.heads.first[-1])
        self.dopamine = dopamine or Pvlv(self.contexts.rows)
        self.stakes, self.age = 0.0, 0  # the usual size of what it is taught, and of how many steps
        self._released: float | None = None

    def decide(
        self,
        observation: Observation,
        belief: Belief,
        foresight: Foresight,
        history: History,
        cells: Cells,
        trend: Trend,
    ) -> Choice:
        """Release dopamine for the last command, and choose the next."""
        self.before, self.now = self.now, self.before
        self.contexts.fill(self.now, belief, history, cells)
        self.values.adopt(belief)
        out, learning, self._released = self.values.read(self.now), bool(observation.learning), None
        if self.follows(observation, belief, history, cells) and observation.chosen:
            values = (
                float(self.values.read(self.before)[CRITIC]),
                float(out[CRITIC]) * (not observation.terminated),
            )
            step = Transition(
                self.before, self.now, observation.reward, *values, 1 - 1 / self.anatomy.horizon, learning
            )
            self._released = self.dopamine.release(step)
        levels = greedy = [winner(self.heads, head, out) for head in range(len(self.heads.options))]
        if learning:
            random, levels = self.anatomy.random("paper", observation.tick), []
            for head, options in enumerate(self.heads.options.tolist()):
                offered = [level_of(option, options or STEPS) for option in range(options or STEPS)]
                odds = [self.gain * preference(self.heads, head, level, out) for level in offered]
                levels.append(offered[(odds + random.gumbel(size=len(odds))).argmax()])
        motors = self.sizes.motors
        return Choice(
            self.sizes,
            active=not belief.blank,
            dopamine=self._released or 0.0,
            value=out[CRITIC],
            explore_next=learning,
            levels=levels[:motors],
            gates=levels[motors:],
            greedy_levels=greedy[:motors],
            greedy_gates=greedy[motors:],
        )

    def learn(self, observation: Observation, curiosity: Curiosity, model: Weights) -> Lessons:
        """Learn from the last step's dopamine. With no stored steps, it has no lessons to give."""
        if self._released is not None and observation.teaches:
            self._reinforce(observation, self._released, curiosity.reward)
        return Lessons(self.sizes)

    def _reinforce(self, observation: Observation, dopamine: float, curiosity: float) -> None:
        merit, self.age = dopamine + curiosity, self.age + 1
        self.stakes += (abs(merit) - self.stakes) / min(self.age, STAKES_TICKS)
        out, levels = self.values.read(self.before), list(enumerate(observation.taken.tolist()))
        expected = out[BASELINE] + sum(preference(self.heads, head, level, out) for head, level in levels)
        step = self.actor_rate * float(np.clip(merit / (self.stakes or 1) - expected, -3, 3))
        change = np.zeros_like(out)
        change[CRITIC], change[BASELINE] = self.critic_rate * dopamine, step
        for head, level in levels:
            add_basis(self.heads, head, level, step, change)
        self.values.nudge(self.before, change)
