"""The sensorimotor belief network: the brain's model of its world (the cortex)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network import passes, pearl
from sapience_ros.brain.belief_network.imagination import Imagination
from sapience_ros.brain.belief_network.kernels import new_code, new_kernels
from sapience_ros.brain.belief_network.motor_nodes import motor_levels
from sapience_ros.brain.belief_network.progress import Progress
from sapience_ros.brain.belief_network.recollection import Recollection
from sapience_ros.brain.jit import random_state
from sapience_ros.brain.learning.delay import DelayEstimate, Pending
from sapience_ros.brain.learning.lanes import aligned
from sapience_ros.brain.learning.scales import Scales
from sapience_ros.brain.region import Region
from sapience_ros.brain.settings import BeliefSettings
from sapience_ros.brain.signals import (
    Belief,
    Choice,
    Curiosity,
    Experience,
    Foresight,
    Likelihood,
    MotorCommand,
    Observation,
    Prediction,
)

RADIUS_LEEWAY = 1.3


class BeliefNetwork(Region):
    """Turns sensors into beliefs and choices into commands, and then recalls and imagines."""

    saved = (
        "last_tick", "age", "random", "scales", "kernels", "recollection", "imagination", "pending",
        "estimate", "model_error", "progress",
    )  # fmt: skip

    def __init__(self, anatomy: Anatomy) -> None:
        super().__init__(anatomy)
        self.tree = anatomy.tree
        self.age = 0
        self.random = random_state(anatomy.seed, "belief_network")
        self.scales = Scales(anatomy.shape.sensors)
        self.kernels = new_kernels(self.tree)
        self.encoder = passes.Encoder(
            self.tree,
            self.kernels,
            self.scales.means,
            self.scales.gains,
            self.scales.noise,
            evidence=aligned(anatomy.slots, 1),
            sharpness=self.settings.sharpness,
            interest=np.ones(self.tree.leaves, np.float32),
            fading=self.settings.curiosity == "fading",
        )
        self.code = new_code(self.tree, self.sizes.active)
        self.priors = aligned(anatomy.slots, 1)
        self.posteriors = aligned(self.code.weights.shape)
        self.surprise = 0.0
        self.recollection = Recollection(anatomy)
        self.imagination = None
        if anatomy.host >= 0:
            self.imagination = Imagination(self.encoder, anatomy.host, anatomy.shape.motors, self.settings)
        self.progress = None
        if self.imagination and anatomy.advised:
            self.progress = Progress(anatomy, self.imagination)
        self.pending, self.estimate = Pending(anatomy), DelayEstimate(anatomy)
        self.model_error = 0.0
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
    ) -> tuple[Belief, Foresight, Likelihood, Curiosity]:
        """Pass messages up and down the tree."""
        encoder, code, values, active = self.encoder, self.code, observation.sensors, self.sizes.active
        if learns := self._learns_from(observation):
            self.age += 1
            self.scales.update(values)
            patience = int(self.anatomy.ticks(self.settings.reuse_after_s))
            passes.encode_and_grow(encoder, code, values, observation.tick, self.age, patience)
        self._set_root_prior(observation, prediction)
        if learns:
            information_gain = passes.descend(encoder, code, self.priors, self.posteriors)
        else:
            information_gain = passes.infer(encoder, code, values, self.priors, self.posteriors)
        belief, likelihood = Belief(self.sizes), Likelihood(self.sizes)
        belief.kernels, novelty = passes.publish(
            encoder, code, self.posteriors, self.priors, self.settings.prior_weight, self.scales.jitters,
            belief.slots, belief.weights, belief.births, belief.origins, likelihood.weights,
        )  # fmt: skip
        likelihood.slots = belief.slots[-active:] - (self.anatomy.slots - self.sizes.root)
        likelihood.births = belief.births[-active:]
        self.surprise = information_gain
        if encoder.fading:
            self.surprise = float((code.gains[: self.tree.leaves] * encoder.interest).sum())
        curiosity = Curiosity(
            self.sizes,
            reward=self.surprise * novelty,
            information_gain=information_gain,
            novelty=novelty,
        )
        return belief, self._foresee(observation), likelihood, curiosity

    def command(self, observation: Observation, choice: Choice) -> MotorCommand:
        """Turn the serial decision maker's choice into the deliberate command."""
        active = choice.active
        command = MotorCommand(self.sizes, active=active, confidence=active, gates=choice.gates)
        motor_levels(self._options, choice.levels, observation.physical, command.levels)
        return command

    def reflect(self, observation: Observation) -> Experience:
        """Learn from this tick, then encode old ticks afresh and imagine new ones."""
        experience = Experience(self.sizes)
        if self._suggested:
            self.encoder.evidence[:], self._suggested = 1, False
        follows = self.follows(observation)
        if not self._learns_from(observation):
            self.last_tick = -2
            return experience
        values, tick = observation.sensors, observation.tick
        if self._measurable:
            self.estimate.learn(observation, self.pending, follows=follows)
        if self.imagination:
            self.imagination.adopt(self.code)
            if follows:
                before = self.recollection.inputs_at(tick - 1)
                landed = self.pending.landed(observation, self.delay)
                experience.model_error = self.model_error = self.imagination.learn(before, landed)
        # Left to run, kMER draws the kernels in from the places that a skilled body avoids.
        rate = self.settings.kmer_rate * min(self.anatomy.ticks(self.settings.plastic_s) / self.age, 1) ** 2
        passes.refine(self.encoder, self.code, values, self.age, rate, RADIUS_LEEWAY)
        self.recollection.store(observation, self.surprise)
        if self.progress:
            self.progress.learn(observation, self.recollection, follows=follows)
        if self.sizes.recalled > 1:  # at one a tick it would never gain on the newest
            self.recollection.recall(self.encoder, self.code, tick, experience)
        if self.imagination and self.sizes.imagined:
            self.imagination.imagine(self.recollection, tick, self.random, experience)
        return experience

    def forget_rewards(self) -> None:
        if self.progress:
            self.progress.forget_rewards()

    def _foresee(self, observation: Observation) -> Foresight:
        """Encode the state that the world model predicts through the commands still on their way."""
        self.pending.note(observation)
        foresight = Foresight(self.sizes, delay=self.delay, model_error=self.model_error)
        values = observation.sensors
        if self.delay and self.imagination and np.isfinite(values).all():
            for levels in self.pending.physical[self.delay - 1 :: -1]:
                values = self.imagination.predict(values, levels)
            passes.encode(self.encoder, self.imagination.code, values)
            passes.write_code(self.tree, self.imagination.code, foresight.slots, foresight.weights)
            foresight.predicted = bool(np.isfinite(values).all())
        if self.progress:
            self.progress.correct(self.pending.landed(observation, self.delay))
            self.progress.advise(values, foresight)
        return foresight

    @staticmethod
    def _learns_from(observation: Observation) -> bool:
        return bool(observation.learning and not observation.stale and not observation.fault)

    def _set_root_prior(self, observation: Observation, prediction: Prediction) -> None:
        used = self.kernels.used.item(-1)
        prior = self.priors[-self.sizes.root :][:used]
        prior.fill(pearl.SMOOTHING / max(used, 1))
        if not observation.gap and not prediction.stale:
            prior += (1 - pearl.SMOOTHING) * np.minimum(np.maximum(prediction.prior[:used], 0), 1)
        prior /= prior.sum()
