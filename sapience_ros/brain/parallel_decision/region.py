"""The parallel decision memory: habits learned by watching (the cerebellum)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.replay import Scorer
from sapience_ros.brain.parallel_decision.confidence import Agreement, Alarm
from sapience_ros.brain.parallel_decision.habit import Habit
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Floats,
    Foresight,
    History,
    Lessons,
    MotorCommand,
    Observation,
    Source,
    Trend,
)

OVERRULED = 0.5  # after a tick with less agreement, the teacher drives the next
LATE_TICKS = 4  # a slow or remote teacher's choice may come this late


class Situation(NamedTuple):
    """What the habit saw on one tick, and what it would have done."""

    state: Floats
    slots: Longs
    weights: Floats
    levels: Floats


class ParallelDecision(Region):
    """Copies the choices of whoever teaches, and drives where its copy has been right.

    The teacher then only supervises. Its exploration of continuous motors is added to the habit's levels.
    """

    saved = ("last_tick", "credit", "habit", "agreement", "alarm", "now")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        sizes = self.sizes
        self.habit = Habit(anatomy)
        self.agreement, self.alarm = Agreement(anatomy, self.habit.code), Alarm(anatomy)
        self.now = Situation(
            np.zeros(sizes.state, np.float32),
            np.zeros(sizes.code, np.int64),
            np.zeros(sizes.code, np.float32),
            np.zeros(sizes.motors + sizes.cells, np.float32),
        )
        self._untaught: dict[int, Situation] = {}
        self._continuous = np.equal(anatomy.shape.motors, 0)
        self._lessons = Lessons(sizes)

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
        self._untaught = {t: s for t, s in self._untaught.items() if 0 < observation.tick - t <= LATE_TICKS}
        state = (
            foresight.state.copy()
            if foresight.predicted
            else self.anatomy.states.state(observation, cells, trend)
        )
        self.now = Situation(
            state, belief.slots.astype(np.int64), belief.weights.clip(0, 1), self.habit.levels(state)
        )
        confidence = self.agreement.confidence(belief)
        drives = confidence >= self.anatomy.settings.parallel_decision.confidence and not belief.stale
        levels, gates = np.split(self.now.levels, [self.sizes.motors])
        if choice.active and (before := self._untaught.get(choice.tick)):
            drives = drives and self._agreement(before, choice.greedy) > OVERRULED
        if choice.active and observation.learning:
            drives = drives and not choice.explore_next and not self.alarm.rings(foresight.strangeness)
            levels = (levels + self._continuous * (choice.levels - choice.greedy_levels)).clip(-1, 1)
        return MotorCommand(self.sizes, active=drives, confidence=confidence, levels=levels, gates=gates)

    def learn(self, observation: Observation, choice: Choice, lessons: Lessons) -> None:
        """Take the newest choice as a lesson: a person's if there was one, else the greedy one."""
        if not observation.learning:
            return
        self._lessons = lessons
        answerable = observation.source == Source.HABIT and not choice.stale
        self.alarm.note(observation.reward, choice.dopamine, answerable=answerable)
        if observation.source == Source.TELEOP:
            self._teach(observation.tick - 1, observation.taken, observation.levels)
        elif observation.chosen and choice.active:
            self._teach(choice.tick, choice.greedy, choice.levels)

    def _teach(self, tick: int, best: Floats, tried: Floats) -> None:
        """Judge what the habit would have done on a tick, and then keep the tick to learn from.

        Where the teacher still tries other options, the habit must not get in its way.
        """
        if situation := self._untaught.pop(tick, None):
            strays = tried - best[: len(tried)]
            agreement = self._agreement(situation, best) * (not strays[~self._continuous].any())
            agreement *= self.habit.trainee.steps > 0  # or it agrees only as both say next to nothing
            self.agreement.note(situation.slots, situation.weights, agreement, strays)
            self.habit.keep(situation.state, best)

    def _agreement(self, situation: Situation, best: Floats) -> float:
        """Judge all but the gates, which a teacher may flip at random where they make no difference."""
        judged = self.sizes.motors
        return self.agreement.between(np.concatenate((situation.levels[:judged], best[judged:])), best)

    def rescore(self, score: Scorer) -> None:
        """Have the habit earn its confidence again, since its teacher may change before the next tick."""
        self.agreement.forget(slice(None))

    def update(self) -> None:
        self.habit.update(self._lessons)
