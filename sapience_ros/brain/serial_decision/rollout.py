"""Imagined roll-outs, and the gradient of their return by every action in them.

    G[k] = (1 - p[k]) (r[k] + γ G[k + 1]) + p[k] e[k]        G[H] = Q(s[H], a[H])

Here p is the chance that the episode ends with step k, and e is what that ending pays. The gradient flows
back through the world model: stochastic value gradients (Heess and others, 2015). A slope at one option is
a poor guide to the others, so as the critic matures, its own comparison of the options takes over.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.learning.model import WorldModel
from sapience_ros.brain.learning.standardiser import Standardiser
from sapience_ros.brain.serial_decision.actor import Actor, Draw
from sapience_ros.brain.serial_decision.critic import Critic
from sapience_ros.brain.signals import Floats

HORIZON = 5
STEEPEST = 3.0  # a roll-out's gradient is cut to so many times the median one


class Rollout(NamedTuple):
    """All but `last` have a row for each start and step, step by step."""

    draw: Draw
    weights: Floats  # the discount so far, times the chance of having got there
    returns: Floats
    by_action: Floats  # the gradient of the first step's return
    last: Floats  # the states that it ended in


class Imagination(NamedTuple):
    """What it takes to imagine."""

    model: WorldModel
    scale: Standardiser  # of the states, for the actor and the critic
    actor: Actor
    critic: Critic

    def roll_out(self, states: Floats, discount: float, trust: float, random: np.random.Generator) -> Rollout:
        """Follow the actor from some states. The critic's part of the gradient is weighted by `trust`."""
        model, scale, actor, critic = self
        count, gamma = len(states), np.float32(discount)
        noise, steps = actor.noise((HORIZON + 1) * count, random).reshape(HORIZON + 1, count, -1), []
        draws = [actor.draw(scale(states), noise[0])]
        for k in range(HORIZON):
            steps.append(model.step(states, draws[-1].actions, random))
            states = steps[-1].states
            draws.append(actor.draw(scale(states), noise[k + 1]))
        outcomes = model.judge(np.concatenate([step.states for step in steps]))
        rewards, payoffs, endings = (each.reshape(HORIZON, count) for each in outcomes[:3])

        weights, returns = np.ones((2, HORIZON + 1, count), np.float32)
        weights[1:] = np.cumprod(gamma * (1 - endings), axis=0)
        end = draws[-1].states, draws[-1].actions
        returns[-1] = critic.value(*end)
        for k in reversed(range(HORIZON)):
            returns[k] = (1 - endings[k]) * (rewards[k] + gamma * returns[k + 1]) + endings[k] * payoffs[k]

        before = weights[:-1]
        by_outcome = (
            before * (1 - endings),
            before * endings,
            before * (payoffs - rewards - gamma * returns[1:]),
        )
        by_arrival = model.judge_back(outcomes, *map(np.ravel, by_outcome)).reshape(HORIZON, count, -1)
        by_action = np.empty(noise.shape, np.float32)
        by_state, by_action[-1] = critic.gradient(*end, weights[-1] * np.float32(trust))
        by_state = by_state * scale.gain
        for k in reversed(range(HORIZON)):
            by_state, by_action[k] = model.step_back(steps[k], self._tamed(by_state + by_arrival[k]))
        draw, slopes = Draw.join(draws), by_action.reshape(-1, noise.shape[2])
        if actor.code.choices:
            by_option = slopes[:, actor.code.continuous :]
            compared = critic.advantages(draw.states, draw.actions) * weights.reshape(-1, 1)
            by_option += np.float32(math.sqrt(trust)) * (compared - by_option)
        return Rollout(draw, weights.ravel(), returns.ravel(), slopes, states)

    def _tamed(self, slopes: Floats) -> Floats:
        """Cut the steepest gradients, which come from contacts and from the model's errors."""
        lengths = np.sqrt(np.square(slopes * self.model.arrivals.spread, dtype=np.float64).sum(axis=1))
        most = STEEPEST * np.partition(lengths, len(lengths) // 2)[len(lengths) // 2] + 1e-300
        shares: Floats = (most / np.maximum(lengths, most)).astype(np.float32)
        return slopes * shares[:, None]
