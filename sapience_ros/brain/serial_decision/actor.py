"""The actor: a network from a state to a distribution over actions.

A continuous level is tanh(μ + σ ε), and a choice among options is drawn from a softmax. The actor climbs
the gradient of the return by its actions. For a drawn option, that is passed straight through to the softmax.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.learning.actions import ActionCode
from sapience_ros.brain.learning.network import Network, Tape, TrainedNetwork, youth
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

LOG_SIGMA_MIDDLE, LOG_SIGMA_REACH = -1.5, 2.0
RATE, SPARSITY = 3e-3, 0.05
STAKES_UPDATES = 50
OPTION_ENTROPY, LEAST_SAY = 1.2, 0.02
IMITATION = 16.0
AVERAGED_SHARE, AVERAGED_UPDATES = 0.02, 100


class Draw(NamedTuple):
    """Some actions, and how they came about."""

    actions: Floats
    outputs: Floats  # μ, the options' preferences, and then what gives σ
    noise: Floats  # ε, and then for the options Gumbel noise
    tape: Tape

    @property
    def states(self) -> Floats:
        """The standardised states that they were drawn in."""
        return self.tape.inputs[0]

    @staticmethod
    def join(draws: Sequence[Draw]) -> Draw:
        """Return several draws as one."""
        *arrays, tapes = zip(*draws, strict=True)
        actions, outputs, noise = map(np.concatenate, arrays)
        return Draw(actions, outputs, noise, Tape.join(tapes))


def _softmax(preferences: Floats) -> tuple[Floats, Floats]:
    """Return the chances, and their logarithms."""
    shifted = preferences - preferences.max(axis=1, keepdims=True)
    logarithms = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return np.exp(logarithms), logarithms


class Actor(Stateful):
    """It reads standardised states. One network learns and imagines, and its running average acts."""

    saved = ("network", "acting", "stakes")

    def __init__(self, inputs: int, hidden: int, code: ActionCode, random: np.random.Generator) -> None:
        self.code = code
        widths = [inputs, hidden, hidden, code.width + code.continuous]
        self.network, self.acting = TrainedNetwork(widths, random), Network(widths, random)
        self.stakes = 0.0  # how much an action usually changes the return

    def noise(self, count: int, random: np.random.Generator) -> Floats:
        """Return the noise for some draws. Zeros give the best action known."""
        noise = random.standard_normal((count, self.code.width), np.float32)
        if self.code.choices:
            noise[:, self.code.continuous :] = random.gumbel(
                size=(count, self.code.width - self.code.continuous)
            )
        return noise

    def draw(self, states: Floats, noise: Floats) -> Draw:
        """Return an action for each state."""
        outputs, tape = self.network.forward(states)
        return Draw(self.actions(outputs, noise), outputs, noise, tape)

    def actions(self, outputs: Floats, noise: Floats) -> Floats:
        """Return the actions for the network's outputs, under some noise."""
        actions, count = np.zeros(noise.shape, np.float32), self.code.continuous
        if count:
            actions[:, :count] = np.tanh(outputs[:, :count] + self._sigmas(outputs)[0] * noise[:, :count])
        for columns in self.code.choices.values():
            best = (outputs[:, columns] + noise[:, columns]).argmax(axis=1)
            actions[np.arange(len(actions)), columns.start + best] = 1
        return actions

    def chances(self, states: Floats) -> Floats:
        """Return the chance of each option."""
        outputs = self.network(states)
        return np.hstack([_softmax(outputs[:, columns])[0] for columns in self.code.choices.values()])

    def ascent(
        self, draw: Draw, by_action: Floats, weights: Floats, entropy: float, restraint: Floats
    ) -> Floats:
        """Return the gradient of return and entropy by the outputs, given the return's by the actions.

        The return is measured in `stakes`, so neither the reward's scale nor the task changes what a given
        weight of `entropy` means: a level whose best value lies within its range strays by about that much.
        `weights` says how much each row counts; `by_action` includes them. A row's `restraint` draws its
        continuous levels toward 0, as entropy does, but narrows them too.
        """
        count, slopes, weights = self.code.continuous, np.empty_like(draw.outputs), weights[:, None]
        softmaxes = [(columns, *_softmax(draw.outputs[:, columns])) for columns in self.code.choices.values()]
        gains = by_action.copy()
        for columns, chances, _ in softmaxes:
            gains[:, columns] -= (chances * gains[:, columns]).sum(axis=1, keepdims=True)
        stakes = float(np.abs(gains).mean() / weights.mean())
        self.stakes += (stakes - self.stakes) / min(self.network.steps + 1, STAKES_UPDATES)
        gains *= np.float32(1 / max(self.stakes, stakes / 3, 1e-30))
        if count:
            levels, (sigmas, squashed) = draw.actions[:, :count], self._sigmas(draw.outputs)
            pull = (2 * entropy + restraint[:, None]) * weights * levels
            slopes[:, :count] = gains[:, :count] * (1 - levels * levels) - pull
            by_log_sigma = slopes[:, :count] * sigmas * draw.noise[:, :count] + entropy * weights
            slopes[:, self.code.width :] = by_log_sigma * LOG_SIGMA_REACH * (1 - squashed * squashed)
        for columns, chances, logarithms in softmaxes:
            surprises = (chances * logarithms).sum(axis=1, keepdims=True) - logarithms
            merits = gains[:, columns] + OPTION_ENTROPY * entropy * weights * surprises
            # An option that is never drawn keeps some say, or it could not come back.
            votes = (chances + LEAST_SAY) * merits
            slopes[:, columns] = votes - chances * votes.sum(axis=1, keepdims=True)
        return slopes

    def imitation(self, draw: Draw, taught: Floats) -> Floats:
        """Return the gradient by the outputs that leads toward a teacher's actions."""
        count, slopes = self.code.continuous, np.zeros_like(draw.outputs)
        slopes[:, :count] = taught[:, :count].clip(-0.99, 0.99) - np.tanh(draw.outputs[:, :count])
        for columns in self.code.choices.values():
            slopes[:, columns] = taught[:, columns] - _softmax(draw.outputs[:, columns])[0]
        return IMITATION * slopes

    def update(self, tape: Tape, ascent: Floats) -> None:
        """Take one step uphill."""
        young = youth(self.network.steps)
        self.network.descend(tape, -ascent, RATE * young, SPARSITY * young**2)
        self.acting.average(self.network, AVERAGED_SHARE, AVERAGED_UPDATES)

    def best(self, states: Floats) -> tuple[Floats, Floats]:
        """Return the best action known for each state, and the outputs that it comes from."""
        outputs = self.acting(states)
        return self.actions(outputs, np.zeros((len(states), self.code.width), np.float32)), outputs

    def _sigmas(self, outputs: Floats) -> tuple[Floats, Floats]:
        squashed = np.tanh(outputs[:, self.code.width :])
        return np.exp(LOG_SIGMA_MIDDLE + LOG_SIGMA_REACH * squashed), squashed
