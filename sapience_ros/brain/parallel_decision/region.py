"""The parallel decision memory: habits learned by watching (the cerebellum)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.replay import Scorer
from sapience_ros.brain.parallel_decision.habit import Habit
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Floats,
    Foresight,
    History,
    MotorCommand,
    Observation,
    Source,
    Trend,
)

AGREEMENT_RATE = 0.1
DISAGREEMENT = 0.3  # a level that is off by so much does not agree at all
DOUBT_S = 5.0
DOUBT_LIMIT = 0.6
TRIFLE = 0.05  # of the usual reward
KEPT_TICKS = 4  # a slow or remote teacher's choice may come this late


class Situation(NamedTuple):
    """What the habit saw on one tick, and what it would have done."""

    state: Floats
    slots: Longs
    weights: Floats
    levels: Floats


class ParallelDecision(Region):
    """Copies the choices of whoever teaches, and drives where its copy has been right.

    Each kernel of the belief tree keeps how well the habit has lately agreed with its teacher there, before
    it learned the lesson. The confidence is their mean, by weight. Dopamine that stays negative while the
    habit drives hands control back.
    """

    saved = (
        "last_tick",
        "credit",
        "habit",
        "agreement",
        "births",
        "now",
        "disappointment",
        "surprise",
        "stakes",
    )

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        sizes = self.sizes
        self.habit = Habit(anatomy)
        self.agreement, self.births = np.zeros((2, anatomy.slots), np.float32)
        self.now = Situation(
            np.zeros(sizes.state, np.float32),
            np.zeros(sizes.code, np.int64),
            np.zeros(sizes.code, np.float32),
            np.zeros(sizes.motors + sizes.cells, np.float32),
        )
        self.disappointment = self.surprise = self.stakes = 0.0
        self._untaught: dict[int, Situation] = {}

    @property
    def doubting(self) -> bool:
        """Whether recent surprises have been mostly bad, and no trifle. It lasts whoever drives."""
        return self.disappointment > max(DOUBT_LIMIT * self.surprise, TRIFLE * self.stakes)

    def act(
        self,
        observation: Observation,
        belief: Belief,
        foresight: Foresight,
        history: History,
        cells: Cells,
        trend: Trend,
        choice: Choice,
    ) -> MotorCommand:
        """Bid for the motors and gates, or abstain. `choice` is last tick's."""
        if self.follows(observation, belief, cells, trend):
            self._untaught[observation.tick - 1] = self.now
        self._untaught = {t: s for t, s in self._untaught.items() if 0 < observation.tick - t <= KEPT_TICKS}
        state = (
            foresight.state.copy()
            if foresight.predicted
            else self.anatomy.states.state(observation, cells, trend)
        )
        slots, weights = belief.slots.astype(np.int64), belief.weights.clip(0, 1)
        reborn = (self.births[slots] != belief.births) & (weights > 0)
        self.agreement[slots[reborn]], self.births[slots[reborn]] = 0, belief.births[reborn]
        self.now = Situation(state, slots, weights, self.habit.levels(state))
        confidence = float(self.agreement[slots] @ weights) / self.anatomy.nodes
        settings = self.anatomy.settings.parallel_decision
        if choice.active:
            drives = confidence >= settings.confidence and not choice.explore_next and not self.doubting
        else:
            practised = self.habit.lessons >= self.anatomy.ticks(settings.practice_s)
            drives = confidence >= min(settings.confidence, settings.confidence_alone if practised else 1)
        return MotorCommand(
            self.sizes,
            active=drives and not belief.stale,
            confidence=confidence,
            levels=self.now.levels[: self.sizes.motors],
            gates=self.now.levels[self.sizes.motors :],
        )

    def learn(self, observation: Observation, choice: Choice) -> None:
        """Take the newest choice as a lesson: a person's if there was one, else the greedy one."""
        forgetting = 1 / self.anatomy.ticks(DOUBT_S)
        answerable = observation.source == Source.HABIT or self.doubting
        dopamine = choice.dopamine if answerable and not choice.stale else 0.0
        self.disappointment += forgetting * (-dopamine - self.disappointment)
        self.surprise += forgetting * (abs(choice.dopamine) - self.surprise)
        self.stakes += forgetting * (abs(observation.reward) - self.stakes)
        if observation.source == Source.TELEOP:
            tick, taught = observation.tick - 1, observation.taken
            tried = taught
        else:
            tick, taught = choice.tick, np.concatenate((choice.greedy_levels, choice.greedy_gates))
            # Where the teacher still tries other options, the habit must not get in its way.
            tried = taught.copy()
            np.copyto(
                tried[: self.sizes.motors], choice.levels, where=np.greater(self.anatomy.shape.motors, 0)
            )
            if not (observation.chosen and choice.active):
                return
        if observation.learning and tick in self._untaught:
            self._teach(self._untaught.pop(tick), taught, tried)

    def _teach(self, situation: Situation, taught: Floats, tried: Floats) -> None:
        """Judge the habit by the levels that its teacher tried, and keep the best ones to learn from."""
        code, judged = self.habit.code, self.sizes.motors + self.anatomy.hindsight
        # A gate that the actor chooses flips at random wherever it makes no difference.
        own = np.concatenate((situation.levels[:judged], tried[judged:]))
        miss = min(float(np.abs(code.encode(own) - code.encode(tried)).max()) / DISAGREEMENT, 1.0)
        slots, weights = situation.slots[situation.weights > 0], situation.weights[situation.weights > 0]
        self.agreement[slots] += np.float32(AGREEMENT_RATE) * weights * (1 - miss - self.agreement[slots])
        self.habit.keep(situation.state, taught)

    def rescore(self, score: Scorer) -> None:
        """Have the habit earn its confidence again, since its teacher may change before the next tick."""
        self.agreement[:] = 0

    def update(self) -> None:
        self.habit.update()
