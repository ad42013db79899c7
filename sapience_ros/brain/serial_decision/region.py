"""The serial decision maker: an actor-critic over motors and gates (the basal ganglia)."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.brain.anatomy import STRETCH, Anatomy
from sapience_ros.brain.jit import random_state, uniform
from sapience_ros.brain.learning.delay import Pending
from sapience_ros.brain.learning.levels import lay_out, softmax_level
from sapience_ros.brain.learning.readout import Context, Contexts, Readout
from sapience_ros.brain.learning.replay import ImaginedSteps, RealSteps
from sapience_ros.brain.region import Region
from sapience_ros.brain.serial_decision import actor_critic
from sapience_ros.brain.serial_decision.actor_critic import (
    Rule,
    appraise,
    heed,
    new_learner,
    reinforce,
    sweep,
    sweep_randomly,
)
from sapience_ros.brain.serial_decision.dopamine import Dopamine, TemporalDifference, Transition
from sapience_ros.brain.serial_decision.exploration import Exploration, Mode
from sapience_ros.brain.serial_decision.frustration import Frustration
from sapience_ros.brain.serial_decision.hindsight import Hindsight
from sapience_ros.brain.serial_decision.pvlv import Pvlv
from sapience_ros.brain.serial_decision.reward_profile import RewardProfile
from sapience_ros.brain.settings import SerialSettings
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Curiosity,
    Experience,
    Floats,
    Foresight,
    Gate,
    History,
    Observation,
    Source,
    Trend,
)

IMAGINED_TICKS = 32
CURIOSITY_HORIZON_S = 10.0
MOST_CURIOSITY = 0.5
# Where greed cannot end in a crash, reward now is the surest guide.
HARMLESS_IMPATIENCE, WARY_IMPATIENCE = 4.0, 0.4
ROUGH_MODEL, ROUGH_TICKS = 0.15, 500
HABIT_S, HABIT_SPARES = 30.0, 0.8
# With sparse reward most values lie at a bound, where their tiny differences are all that the actor has.
FLATTEST_DENSE, FLATTEST_SPARSE = 0.1, 0.003


class SerialDecision(Region):
    """Chooses one level for each motor and gate.

    It has two actor-critics on the same context, one for external reward and one for curiosity.
    """

    saved = (
        "last_tick", "random", "now", "values", "interests", "dopamine", "profile", "exploration",
        "frustration", "real", "imagined", "imagined_share", "pending", "hindsight", "state_before", "chosen",
        "habit_share", "taught_share", "model_error",
    )  # fmt: skip

    def __init__(self, anatomy: Anatomy, dopamine: Dopamine | None = None) -> None:
        super().__init__(anatomy)
        sizes = self.sizes
        self.random = random_state(anatomy.seed, "serial_decision")
        self.contexts = Contexts(anatomy)
        self.before, self.now, self.ahead = (self.contexts.blank() for _ in range(3))
        options = [*anatomy.shape.motors, *[len(Gate)] * sizes.cells]
        heads = lay_out(options, start=actor_critic.FIRST_PREFERENCE)
        self.values = Readout(anatomy, self.contexts.rows, heads.first[-1])
        self.interests = Readout(anatomy, self.contexts.rows, heads.first[-1])
        self.learner = new_learner(self.values, heads, sizes.motors, curious=False)
        self.explorer = new_learner(self.interests, heads, sizes.motors, curious=True)
        self.dopamine = dopamine or (
            Pvlv(self.contexts.rows) if self.settings.dopamine == "pvlv" else TemporalDifference()
        )
        self.profile = RewardProfile()
        self.exploration = Exploration(anatomy, heads, self.random)
        self.frustration = Frustration(anatomy, self.contexts.rows, self.random)
        self.real = RealSteps(anatomy.replay_ticks, self.contexts.width, len(options))
        self.imagined = ImaginedSteps(IMAGINED_TICKS * sizes.imagined, sizes.leaf_code, sizes.motors)
        self.imagined_share = self.habit_share = self.taught_share = self.model_error = 0.0
        self.pending = Pending(anatomy)
        self.hindsight = Hindsight(sizes, heads.options)
        self.state_before = 0
        self.chosen = np.zeros(len(options), np.float32)
        self._released: float | None = None
        self._landed = Observation(sizes)
        self._state, self._trended, self._advised = 0, False, False

    @property
    def settings(self) -> SerialSettings:
        """Its own settings."""
        return self.anatomy.settings.serial_decision

    def decide(
        self,
        observation: Observation,
        belief: Belief,
        foresight: Foresight,
        history: History,
        cells: Cells,
        trend: Trend,
    ) -> Choice:
        """Release dopamine for the command that has just acted, and choose for when the next will land."""
        self.before, self.now = self.now, self.before
        self.contexts.fill(self.now, belief, history, cells, trend)
        if self.values.adopt(belief):
            self.interests.adopt(belief)
        self.pending.note(observation)
        self._landed = self.pending.landed(observation, foresight.delay)
        self._state = max(int(belief.slots[-self.sizes.active]) - self.sizes.slots + self.sizes.root, 0)
        self._trended = bool(trend.needed)
        rule, learning = self._rule(), bool(observation.learning)
        value_before = appraise(self.learner, rule, *self.before)
        value = appraise(self.learner, rule, *self.now)
        self._released = None
        if self.follows(observation, belief, history, cells) and self._landed.chosen:
            value_now = 0.0 if observation.terminated else value
            step = Transition(
                self.before, self.now, observation.reward, value_before, value_now, rule.discount, learning
            )
            self._released = self.dopamine.release(step)

        context, motors = self.now, self.sizes.motors
        if foresight.predicted:
            self.contexts.fill(context := self.ahead, foresight, history, cells, trend)
            appraise(self.learner, rule, *context)
        offered = self.anatomy.advised and bool(np.count_nonzero(foresight.stakes))
        self._advised = offered and self.profile.dense and self.profile.harmless
        if self._advised:
            heed(self.learner, rule, foresight.advice, foresight.stakes)
        greedy = self.learner.greedy.copy()
        if self._its_turn(observation) or observation.gap:
            self.chosen[:] = self._choose(observation, context, rule)
        if self.anatomy.hindsight:
            greedy[motors] = self.chosen[motors] = (
                Gate.WRITE if self.hindsight.stores(self._state) else Gate.READ
            )
        strays = self.exploration.mode != Mode.GREEDY or self.settings.softmax_gain > 0
        return Choice(
            self.sizes,
            active=not belief.blank,
            dopamine=self._released or 0.0,
            value=value,
            explore_next=(learning and strays) or self.frustration.tilting,
            levels=self.chosen[:motors],
            gates=self.chosen[motors:],
            greedy_levels=greedy[:motors],
            greedy_gates=greedy[motors:],
        )

    def learn(self, observation: Observation, curiosity: Curiosity, experience: Experience) -> None:
        """Learn from the last step's dopamine, then from a fixed count of replayed and imagined steps."""
        state_before, self.state_before = self.state_before, self._state
        if not observation.learning or observation.fault:
            return
        landed = self._landed
        row = self.real.store(landed, self.now, curiosity.reward, linked=self._released is not None)
        if not experience.stale:
            self.real.refresh(experience, self.contexts.gains)
        if self._released is None:
            self.hindsight.end_episode()
            return
        self.profile.note(landed)
        if self.anatomy.hindsight:
            self.hindsight.learn(state_before, landed.levels, landed.reward)
        self.exploration.age += 1
        self.model_error += (experience.model_error - self.model_error) / ROUGH_TICKS
        self.taught_share = np.count_nonzero(self.real.steps.taught) / self.real.filled
        self.habit_share += ((landed.source == Source.HABIT) - self.habit_share) / self.anatomy.ticks(HABIT_S)
        rule = self._rule()
        appraise(self.learner, rule, *self.before)
        merit = self._released + rule.impatience * landed.reward
        reinforce(self.learner, rule, *self.before, landed.taken, self._released, merit)
        if self._its_turn(observation):
            self._replay(row, experience, rule)

    def forget_rewards(self) -> None:
        """Keep the policy, but drop the steps that another reward paid for, and explore as if young."""
        self.real.clear()
        self.imagined.clear()
        self.profile, self.exploration.age = RewardProfile(), 0
        self.frustration.forget_rewards()

    def _its_turn(self, observation: Observation) -> bool:
        return observation.tick % max(round(self.anatomy.ticks(self.settings.period_s)), 1) == 0

    def _choose(self, observation: Observation, context: Context, rule: Rule) -> Floats:
        """Return the levels for the context that was just appraised, and plan the next tick's mode."""
        learner, exploration, learning = self.learner, self.exploration, observation.learning
        if self._released is None:
            self.frustration.reset()
        elif self.profile.dense and not observation.terminated:
            share = 1 - exploration.probe_share if learning else 1.0  # probes break ruts too
            self.frustration.tilt(learner, context, observation.reward, share)
        levels = learner.greedy
        if not learning:
            return levels
        if exploration.mode == Mode.PROBE:
            levels = exploration.probe(levels, gently=self._advised)
        elif exploration.mode == Mode.HOLD:
            levels = exploration.held.copy()
        elif exploration.mode == Mode.CURIOUS:
            appraise(self.explorer, rule, *context)
            levels = self.explorer.greedy
        if gain := self.settings.softmax_gain:
            first = learner.heads.first
            for head in np.flatnonzero(learner.heads.options):
                levels[head] = softmax_level(learner.out[first[head] : first[head + 1]], gain, self.random)
        # Imagination stands in for probes, but a rough model needs them to learn what other levels pay.
        needed = self._advised or (self.profile.dense and self.model_error > ROUGH_MODEL)
        spared = max(0 if needed else self.imagined_share, math.sqrt(self.taught_share))
        exploration.plan(searching=self.profile.silent, spared=spared)
        return levels

    def _replay(self, newest: int, experience: Experience, rule: Rule) -> None:
        settings, real, random, length = self.settings, self.real, self.random, self.anatomy.stretch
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
        # Imagined steps have no trends, and a task that needs those is beyond the model.
        count = 0 if experience.stale or self._trended else int(experience.imagined)
        self.imagined_share = count / max(self.sizes.imagined, 1)
        # Under a dense reward an imagined step is worth more than a real one: it tried something else. A
        # sparse one needs real steps to carry it far. With neither to do, a habit spares most of the work.
        stretches = settings.stretches * self.anatomy.work_share
        spared = 2 / 3 * self.imagined_share * self.profile.dense
        spared += HABIT_SPARES * self.habit_share * (1 - self.imagined_share)
        real_stretches = math.ceil(stretches * (1 - spared))
        if stretches:
            sweep(*main, real.steps, newest, min(length // 2, real.filled))
            if real.endings_seen and uniform(random) < 0.5:
                sweep(*main, real.steps, real.ending(uniform(random)), min(length, real.filled))
            sweep_randomly(*main, real.steps, real.first, real.filled, real_stretches, length, random)
            if newest % (STRETCH // length) == 0:
                sweep_randomly(*other, real.steps, real.first, real.filled, 1, length, random)
        else:
            sweep(self.explorer, curious, real.steps, newest, 1)
        if count:
            imagined = self.imagined
            sweep(*main, imagined.steps, imagined.store(experience), count - 1)
            imagined_stretches = int(3 * stretches * self.imagined_share)
            sweep_randomly(*main, imagined.steps, 0, imagined.filled, imagined_stretches, length, random)

    def _rule(self) -> Rule:
        settings, dense = self.settings, self.profile.dense
        horizon_s = settings.dense_horizon_s if dense else settings.sparse_horizon_s
        discount = math.exp(-1 / self.anatomy.ticks(horizon_s))
        youth = 1 / (1 + (self.exploration.age / self.anatomy.ticks(settings.settling_s)) ** 2)
        share = settings.settled_share + (1 - settings.settled_share) * youth
        impatience = (
            self.profile.immediate * (HARMLESS_IMPATIENCE if self.profile.harmless else WARY_IMPATIENCE)
            if dense
            else 0
        )
        return Rule(
            discount,
            math.exp(-1 / self.anatomy.ticks(settings.trace_s)),
            settings.critic_rate * share,
            settings.actor_rate * share,
            settings.impatience * impatience,
            FLATTEST_DENSE if dense else FLATTEST_SPARSE,
            *self.profile.bounds(discount),
            self.contexts.width - (0 if self._trended else self.sizes.trend),
        )
