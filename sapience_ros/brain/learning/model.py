"""The world model: what an action does, and what that is worth.

An ensemble of networks gives a Gaussian over the change of the state. One more network judges the state
that follows: the step's reward, the chance that the episode ends there, what that ending pays, and how new
the place is. Of the reward it learns only what no formula states. The belief network trains the model, and
the serial decision maker imagines with a copy.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sapience_ros.brain.expressions import Working
from sapience_ros.brain.learning.network import Network, Tape
from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.learning.states import StateSpace
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

MEMBERS = 3
DEPTH = 3
OUTCOME_WIDTH = 64
REWARD, PAYOFF, NOVELTY, ENDING = range(4)  # the outcome network's outputs; all but the last are standardised
LOG_SIGMA_MIDDLE, LOG_SIGMA_REACH = -2.0, 2.5
ENDING_BIAS = -4.0


def network_widths(space: StateSpace, action_width: int, hidden: int) -> list[list[int]]:
    """Return the widths of each member of the ensemble, and then of the outcome network."""
    member = [space.width + action_width, *[hidden] * DEPTH, 2 * space.features]
    return [*[member] * MEMBERS, [space.width, OUTCOME_WIDTH, OUTCOME_WIDTH, 4]]


def sigma(outputs: Floats) -> tuple[Floats, Floats]:
    """Return the standard deviations for some outputs, and the squashed outputs that they come from."""
    squashed = np.tanh(outputs)
    return np.exp(LOG_SIGMA_MIDDLE + LOG_SIGMA_REACH * squashed), squashed


def ending_chance(outputs: Floats) -> Floats:
    """Return the chance that the episode ends, from the outcome network's outputs."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * (outputs[:, ENDING] + ENDING_BIAS)))


class Reversion(Stateful):
    """The part of each feature's change that is only its return to its mean.

    All of a noisy input's change is that. Without this, a network would have to read the noise to say so.
    """

    saved = ("values",)

    def __init__(self, features: int) -> None:
        self.values = np.zeros((2, features), np.float32)
        self.mean, self.pull = self.values

    def __call__(self, states: Floats) -> Floats:
        """Return that part of the change from some states."""
        offsets = self.mean - states[:, : len(self.mean)]
        return np.where(offsets == offsets, self.pull * offsets, np.float32(0))

    def fit(self, scale: Standardiser, states: Floats, arrivals: Floats) -> None:
        """Measure it on some steps. Squaring leaves next to none for a feature that moves smoothly."""
        before, after = (scale(each)[:, : len(self.mean)] for each in (states, arrivals))
        slope = (before * (before - after)).sum(axis=0) / np.square(before).sum(axis=0).clip(1e-9)
        self.mean[:], self.pull[:] = scale.mean[: len(self.mean)], slope.clip(0, 1) ** 2


class Step(NamedTuple):
    """One imagined step."""

    states: Floats  # those that follow
    member: Network
    tape: Tape


class Outcomes(NamedTuple):
    """What arriving in some states is worth, in the reward's units."""

    rewards: Floats  # if the episode goes on
    payoffs: Floats  # if it ends
    endings: Floats  # the chance that it does
    bonuses: Floats  # the part of `rewards` that is for novelty
    tape: Tape
    workings: list[list[Working]]  # of the known reward


class WorldModel(Stateful):
    """The networks and their scales."""

    saved = ("networks", "scales", "novelty_weight", "silence", "ever_ends")

    def __init__(self, space: StateSpace, widths: list[list[int]], random: np.random.Generator) -> None:
        self.space, self.networks = space, [Network(each, random) for each in widths]
        *self.members, self.outcome = self.networks
        scales = self.new_scales(space)
        self.states, self.arrivals, self.changes, self.worths, self.known, self.reversion = scales
        self.scales: list[Standardiser | Reversion] = list(scales)
        self.novelty_weight = 0.0  # the reward for one spread of novelty
        self.silence = 0.0  # how little the reward says about where to go, from 0 to 1
        self.ever_ends = False

    @staticmethod
    def new_scales(
        space: StateSpace,
    ) -> tuple[Standardiser, Standardiser, Standardiser, Standardiser, Standardiser, Reversion]:
        """Return scales for the inputs of the two kinds of network, their outputs, and the known reward."""
        return (
            Standardiser(space.width),
            Standardiser(space.width),
            Standardiser(space.features),
            Standardiser(ENDING),
            Standardiser(1),
            Reversion(space.features),
        )

    def predict(self, states: Floats, actions: Floats) -> Floats:
        """Return the states that are expected to follow."""
        inputs = self.states(states, actions)
        mean = np.mean([member(inputs)[:, : self.space.features] for member in self.members], axis=0)
        return self.space.advance(states, self.changes.restore_units(mean) + self.reversion(states), actions)

    def step(self, states: Floats, actions: Floats, random: np.random.Generator) -> Step:
        """Draw the states that follow, from a random member."""
        member, features = self.members[random.integers(len(self.members))], self.space.features
        outputs, tape = member.forward(self.states(states, actions))
        noise = sigma(outputs[:, features:])[0] * random.standard_normal((len(states), features), np.float32)
        changes = self.changes.restore_units(outputs[:, :features] + noise) + self.reversion(states)
        return Step(self.space.advance(states, changes, actions), member, tape)

    def step_back(self, step: Step, slopes: Floats) -> tuple[Floats, Floats]:
        """Return the gradients by a step's states and actions, given the `slopes` by the next states."""
        features, width = self.space.features, self.space.width
        by_change, by_action = self.space.advance_back(slopes)
        by_output = np.zeros((len(slopes), 2 * features), np.float32)
        by_output[:, :features] = by_change * self.changes.spread
        by_input = step.member.input_gradient(step.tape, by_output)
        by_state = by_input[:, :width] * self.states.gain
        by_state[:, :features] += slopes[:, :features] - by_change * self.reversion.pull
        return by_state, by_action + by_input[:, width:]

    def judge(self, states: Floats) -> Outcomes:
        """Return what arriving in some states is worth."""
        outputs, tape = self.outcome.forward(self.arrivals(states))
        worths, bonuses = (
            self.worths.restore_units(outputs[:, :ENDING]),
            self.novelty_weight * outputs[:, NOVELTY],
        )
        endings = ending_chance(outputs) * np.float32(self.ever_ends)
        known, workings = self.known_reward(states)
        rewards = worths[:, REWARD] + known + bonuses
        return Outcomes(rewards, worths[:, PAYOFF], endings, bonuses, tape, workings)

    def known_reward(self, states: Floats) -> tuple[Floats, list[list[Working]]]:
        """Return how far that is above its mean on arriving in some states, and the working. None is wild."""
        rewards, workings = self.space.known_reward(states)
        return self.known(rewards)[:, 0] * self.known.spread, workings

    def judge_back(
        self, outcomes: Outcomes, by_reward: Floats, by_payoff: Floats, by_ending: Floats
    ) -> Floats:
        """Return the gradient by the states that were judged, given those by their outcomes."""
        slopes = np.empty((len(by_reward), 4), np.float32)
        slopes[:, REWARD] = by_reward * self.worths.spread[REWARD]
        slopes[:, PAYOFF] = by_payoff * self.worths.spread[PAYOFF]
        slopes[:, NOVELTY] = by_reward * self.novelty_weight
        slopes[:, ENDING] = by_ending * outcomes.endings * (1 - outcomes.endings)
        by_state = self.outcome.input_gradient(outcomes.tape, slopes) * self.arrivals.gain
        self.space.known_reward.back(outcomes.workings, by_reward[:, None], by_state)
        return by_state
