"""The serial decision maker: an actor-critic over motors and gates (the basal ganglia)."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain import actor_critic
from sapience_ros.brain.actor_critic import (
    Rule,
    appraise,
    new_learner,
    reinforce,
    sweep,
    sweep_randomly,
)
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.dopamine import Dopamine, TemporalDifference, Transition
from sapience_ros.brain.exploration import Exploration, Mode
from sapience_ros.brain.frustration import Frustration
from sapience_ros.brain.jit import random_state, uniform
from sapience_ros.brain.levels import lay_out
from sapience_ros.brain.readout import Contexts, Readout
from sapience_ros.brain.region import Region
from sapience_ros.brain.replay import ImaginedSteps, RealSteps
from sapience_ros.brain.reward_profile import RewardProfile
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Curiosity,
    Experience,
    History,
    Observation,
)
from sapience_ros.brain.working_memory import Gate

STRETCH = 32
IMAGINED_TICKS = 32
CURIOSITY_HORIZON_S = 10.0
MOST_CURIOSITY = 0.5
# With sparse reward most values lie at a bound, where their tiny differences are all that the actor has.
FLATTEST_DENSE, FLATTEST_SPARSE = 0.1, 0.003


class SerialDecision(Region):
    """Chooses one level for each motor and gate.

    It has two actor-critics on the same context, one for external reward and one for curiosity.
    """

    saved = (
        "last_tick", "random", "now", "values", "interests", "dopamine", "profile", "exploration",
        "frustration", "real", "imagined", "imagined_share",
    )  # fmt: skip

    def __init__(self, anatomy: Anatomy, dopamine: Dopamine | None = None) -> None:
        super().__init__(anatomy)
        sizes = self.sizes
        self.random = random_state(anatomy.seed, "serial_decision")
        self.contexts = Contexts(anatomy)
        self.before, self.now = self.contexts.blank(), self.contexts.blank()
        options = [*anatomy.shape.motors, *[len(Gate)] * sizes.cells]
        heads = lay_out(options, start=actor_critic.FIRST_PREFERENCE)
        self.values = Readout(anatomy, self.contexts.rows, heads.first[-1])
        self.interests = Readout(anatomy, self.contexts.rows, heads.first[-1])
        self.learner = new_learner(self.values, heads, sizes.motors, curious=False)
        self.explorer = new_learner(self.interests, heads, sizes.motors, curious=True)
        self.dopamine = dopamine or TemporalDifference()
        self.profile = RewardProfile()
        self.exploration = Exploration(anatomy, heads, self.random)
        self.frustration = Frustration(anatomy, self.contexts.rows, self.random)
        self.real = RealSteps(anatomy.replay_ticks, self.contexts.width, len(options))
        self.imagined = ImaginedSteps(IMAGINED_TICKS * sizes.imagined, sizes.leaf_code, sizes.motors)
        self.imagined_share = 0.0
        self._released: float | None = None

    def decide(self, observation: Observation, belief: Belief, history: History, cells: Cells) -> Choice:
        """Release dopamine for the last step, and choose the next."""
        self.before, self.now = self.now, self.before
        self.contexts.fill(self.now, belief, history, cells)
        self.values.adopt(belief)
        self.interests.adopt(belief)
        rule, learning = self._rule(), bool(observation.learning)
        value_before = appraise(self.learner, rule, *self.before)
        value = appraise(self.learner, rule, *self.now)
        greedy = self.learner.greedy.copy()
        self._released = None
        if self.follows(observation, belief, history, cells) and observation.chosen:
            value_now = 0.0 if observation.terminated else value
            self._released = self.dopamine.release(
                Transition(
                    self.before,
                    self.now,
                    observation.reward,
                    value_before,
                    value_now,
                    rule.discount,
                    learning,
                )
            )

        if self._released is None:
            self.frustration.reset()
        elif self.profile.dense and not observation.terminated:
            share = 1 - self.exploration.probe_share if learning else 1.0  # probes break ruts too
            self.frustration.tilt(self.learner, self.now, observation.reward, share)
        levels = self.learner.greedy
        exploration = self.exploration
        if learning:
            if exploration.mode == Mode.PROBE:
                levels = exploration.probe(levels)
            elif exploration.mode == Mode.HOLD:
                levels = exploration.held.copy()
            elif exploration.mode == Mode.CURIOUS:
                appraise(self.explorer, rule, *self.now)
                levels = self.explorer.greedy
            taught_share = np.count_nonzero(self.real.steps.taught) / max(self.real.filled, 1)
            spared = max(self.imagined_share, math.sqrt(taught_share))
            exploration.plan(searching=self.profile.silent, spared=spared)
        motors = self.sizes.motors
        return Choice(
            self.sizes,
            active=not belief.blank,
            dopamine=self._released or 0.0,
            value=value,
            explore_next=(learning and exploration.mode != Mode.GREEDY) or self.frustration.tilting,
            levels=levels[:motors],
            gates=levels[motors:],
            greedy_levels=greedy[:motors],
            greedy_gates=greedy[motors:],
        )

    def learn(self, observation: Observation, curiosity: Curiosity, experience: Experience) -> None:
        """Learn from the last step's dopamine, then from a fixed count of replayed and imagined steps."""
        if not observation.learning or observation.fault:
            return
        row = self.real.store(observation, self.now, curiosity.reward, linked=self._released is not None)
        if not experience.stale:
            self.real.refresh(experience, self.contexts.gains)
        if self._released is None:
            return
        self.profile.note(observation)
        self.exploration.age += 1
        rule = self._rule()
        appraise(self.learner, rule, *self.before)
        reinforce(
            self.learner,
            rule,
            *self.before,
            observation.taken,
            self._released,
            self._released + rule.impatience * observation.reward,
        )
        self._replay(row, experience, rule)

    def _replay(self, newest: int, experience: Experience, rule: Rule) -> None:
        settings, real, random = self.anatomy.settings.serial_decision, self.real, self.random
        discount = math.exp(-1 / self.anatomy.ticks(CURIOSITY_HORIZON_S))
        curious = rule._replace(
            discount=discount,
            impatience=0.0,
            flattest=FLATTEST_SPARSE,
            low=0.0,
            high=MOST_CURIOSITY / (1 - discount),
        )
        main, other = (self.learner, rule), (self.explorer, curious)
        if self.profile.silent:
            main, other = other, main
        count = 0 if experience.stale else int(experience.imagined)
        self.imagined_share = count / max(self.sizes.imagined, 1)
        # An imagined step is worth replaying more than a real one: it tried something else.
        stretches = settings.stretches * self.anatomy.work_share
        real_stretches = math.ceil(stretches * (1 - 2 * self.imagined_share / 3))
        if stretches:
            sweep(*main, real.steps, newest, min(STRETCH // 2, real.filled))
            if real.endings_seen and uniform(random) < 0.5:
                sweep(*main, real.steps, real.ending(uniform(random)), min(STRETCH, real.filled))
            sweep_randomly(*main, real.steps, real.filled, real_stretches, STRETCH, random)
            sweep_randomly(*other, real.steps, real.filled, 1, STRETCH, random)
        if count:
            imagined = self.imagined
            sweep(*main, imagined.steps, imagined.store(experience), count - 1)
            imagined_stretches = int(3 * stretches * self.imagined_share)
            sweep_randomly(*main, imagined.steps, imagined.filled, imagined_stretches, STRETCH, random)

    def _rule(self) -> Rule:
        settings, dense = self.anatomy.settings.serial_decision, self.profile.dense
        horizon_s = settings.dense_horizon_s if dense else settings.sparse_horizon_s
        discount = math.exp(-1 / self.anatomy.ticks(horizon_s))
        youth = 1 / (1 + (self.exploration.age / self.anatomy.ticks(settings.settling_s)) ** 2)
        share = settings.settled_share + (1 - settings.settled_share) * youth
        return Rule(
            discount,
            math.exp(-1 / self.anatomy.ticks(settings.trace_s)),
            settings.critic_rate * share,
            settings.actor_rate * share,
            settings.impatience if dense else 0.0,
            FLATTEST_DENSE if dense else FLATTEST_SPARSE,
            *self.profile.bounds(discount),
        )
