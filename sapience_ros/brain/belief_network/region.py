"""The sensorimotor belief network: the brain's model of its world (the cortex)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network import passes, pearl
from sapience_ros.brain.belief_network.kernels import new_code, new_kernels
from sapience_ros.brain.belief_network.model_learning import ModelLearner
from sapience_ros.brain.belief_network.motor_nodes import motor_levels
from sapience_ros.brain.belief_network.novelty import Novelty
from sapience_ros.brain.learning.delay import DelayEstimate, Pending
from sapience_ros.brain.learning.replay import Scorer
from sapience_ros.brain.learning.scales import Scales
from sapience_ros.brain.region import Region
from sapience_ros.brain.settings import BeliefSettings
from sapience_ros.brain.signals import (
    Belief,
    Cells,
    Choice,
    Curiosity,
    Floats,
    Foresight,
    Likelihood,
    MotorCommand,
    Observation,
    Prediction,
    Trend,
    Weights,
)

SHARPNESS = 1.0  # how fast a likelihood falls with distance
PRIOR_WEIGHT = 0.03  # the prior's exponent in published beliefs
KMER_RATE, RADIUS_LEEWAY = 0.002, 1.3
PLASTIC_S = 1000.0  # after this long, kMER's step falls with the square of age
REUSE_AFTER_S = 500.0  # a full node reuses a kernel that has been idle for this long


class BeliefNetwork(Region):
    """Turns sensors into beliefs and choices into commands, and learns what commands do."""

    saved = ("last_tick", "credit", "age", "scales", "kernels", "novelty", "learner", "pending", "estimate")

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        self.tree = anatomy.tree
        self.age = 0
        self.scales = Scales(anatomy.shape.sensors)
        self.kernels = new_kernels(self.tree)
        self.encoder = passes.Encoder(
            self.tree,
            self.kernels,
            self.scales.means,
            self.scales.gains,
            self.scales.noise,
            evidence=np.ones(anatomy.slots, np.float32),
            sharpness=SHARPNESS,
            interest=np.ones(self.tree.leaves, np.float32),
            fading=self.settings.curiosity != "information_gain",
        )
        self.code = new_code(self.tree, self.sizes.active)
        self.priors = np.ones(anatomy.slots, np.float32)
        self.posteriors = np.zeros_like(self.code.weights)
        self.novelty = Novelty(anatomy, self.encoder)
        self.learner = ModelLearner(anatomy, self.novelty)
        self.pending, self.estimate = Pending(anatomy), DelayEstimate(anatomy)
        self._state, self._sound, self._gain = np.zeros(self.sizes.state, np.float32), False, 0.0
        self._suggested = False
        self._options = np.array(anatomy.shape.motors, np.int64)
        self._measurable = any(sensor.kind != "symbols" for sensor in anatomy.shape.sensors)

    @property
    def settings(self) -> BeliefSettings:
        """Its own settings."""
        return self.anatomy.settings.belief_network

    @property
    def delay(self) -> int:
        """The ticks that a command is taken to wait before it acts."""
        stated_s = self.settings.delay_s
        return self.estimate.ticks if stated_s is None else round(self.anatomy.ticks(stated_s))

    def suggest(self, node: int, likelihood: ArrayLike) -> None:
        """Give a node virtual evidence, one positive number a slot, until after the next tick."""
        first, end = self.tree.first_slot[node : node + 2]
        self.encoder.evidence[first:end], self._suggested = likelihood, True

    def perceive(
        self, observation: Observation, prediction: Prediction
    ) -> tuple[Belief, Likelihood, Curiosity]:
        """Pass messages up and down the tree."""
        encoder, code, values, active = self.encoder, self.code, observation.sensors, self.sizes.active
        if learns := self._learns_from(observation):
            self.age += 1
            self.scales.update(values)
            patience = int(self.anatomy.ticks(REUSE_AFTER_S))
            passes.encode_and_grow(encoder, code, values, observation.tick, self.age, patience)
        self._set_root_prior(observation, prediction)
        if learns:
            information_gain = passes.descend(encoder, code, self.priors, self.posteriors)
        else:
            information_gain = passes.infer(encoder, code, values, self.priors, self.posteriors)
        belief, likelihood = Belief(self.sizes), Likelihood(self.sizes)
        belief.kernels, novelty = passes.publish(
            encoder, code, self.posteriors, self.priors, PRIOR_WEIGHT, self.scales.jitters,
            belief.slots, belief.weights, belief.births, belief.origins, likelihood.weights,
        )  # fmt: skip
        likelihood.slots = belief.slots[-active:] - (self.anatomy.slots - self.sizes.root)
        likelihood.births = belief.births[-active:]
        surprise = self._gain = information_gain
        if encoder.fading:
            surprise = float((code.gains[: self.tree.leaves] * encoder.interest).sum())
        curiosity = Curiosity(
            self.sizes,
            reward=surprise * novelty * (self.settings.curiosity != "none"),
            information_gain=information_gain,
            novelty=novelty,
        )
        return belief, likelihood, curiosity

    def foresee(self, observation: Observation, cells: Cells, trend: Trend) -> Foresight:
        """Predict the state through the commands that are still on their way."""
        self.pending.note(observation)
        self._state = self.anatomy.states.state(observation, cells, trend)
        self._sound = self.follows(observation, cells, trend)
        if self._sound:
            self.learner.replay.gating[:] = cells.gating
        foresight = Foresight(
            self.sizes, delay=self.delay, model_error=self.learner.error, strangeness=self.learner.strangeness
        )
        if self.delay:
            states = self._state[None]
            for age in reversed(range(self.delay)):
                action = self.anatomy.action(self.pending.sent(observation, age))
                states = self.learner.model.predict(states, action[None])
            foresight.predicted, foresight.state = True, states[0]
        return foresight

    def predict(self, sensors: Floats, levels: Floats) -> Floats:
        """Return the features that are expected after an action.

        The history is the newest tick's if these are its sensors, and otherwise a still one.
        """
        space, sizes = self.anatomy.states, self.sizes
        seen = Observation(sizes, sensors=sensors, physical=levels)
        state = space.state(seen, Cells(sizes), Trend(sizes))
        if np.array_equal(state[: space.features], self._state[: space.features]):
            state = self._state
        return self.learner.model.predict(state[None], self.anatomy.action(seen)[None])[0, : space.features]

    def command(self, observation: Observation, choice: Choice) -> MotorCommand:
        """Turn the serial decision maker's choice into the deliberate command."""
        active = choice.active
        command = MotorCommand(self.sizes, active=active, confidence=active, gates=choice.gates)
        motor_levels(self._options, choice.levels, observation.physical, command.levels)
        return command

    def reflect(self, observation: Observation) -> Weights:
        """Learn from this tick, and pass on a part of the world model."""
        if self._suggested:
            self.encoder.evidence[:], self._suggested = 1, False
        if self._learns_from(observation):
            if self._measurable:
                self.estimate.learn(observation, self.pending, follows=self._sound)
            # Left to run, kMER draws the kernels in from the places that a skilled body avoids.
            rate = KMER_RATE * min(self.anatomy.ticks(PLASTIC_S) / self.age, 1) ** 2
            passes.refine(self.encoder, self.code, observation.sensors, self.age, rate, RADIUS_LEEWAY)
            self.keep(self._state, self.pending.landed(observation, self.delay), linked=self._sound)
        else:
            self.last_tick = -2
        model = Weights(self.sizes)
        if self.learner.updates and observation.learning:
            self.learner.courier.send(model)
        return model

    def keep(self, state: Floats, landed: Observation, *, linked: bool) -> None:
        """Keep the state that was last encoded, and the step to it if it is `linked` to the one before."""
        replay = self.learner.replay
        self.novelty.note(replay.stored % len(replay.links), self.code, self._gain)
        row = replay.store(state, landed, self.anatomy.action(landed) if linked else None)
        if linked:
            self.learner.test(row - 1)

    def update(self) -> None:
        self.novelty.refresh()
        self.learner.update()

    def forget_rewards(self) -> None:
        self.learner.rewards_from = self.learner.replay.stored

    def rescore(self, score: Scorer) -> None:
        if self.learner.replay.rescore(score):
            self.learner.take_new_rewards()
        else:
            self.forget_rewards()

    @staticmethod
    def _learns_from(observation: Observation) -> bool:
        return observation.teaches and not observation.stale

    def _set_root_prior(self, observation: Observation, prediction: Prediction) -> None:
        used = self.kernels.used.item(-1)
        prior = self.priors[-self.sizes.root :][:used]
        prior.fill(pearl.SMOOTHING / max(used, 1))
        if not observation.gap and not prediction.stale:
            prior += (1 - pearl.SMOOTHING) * np.minimum(np.maximum(prediction.prior[:used], 0), 1)
        prior /= prior.sum()
