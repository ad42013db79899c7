"""The actor-critic's arithmetic.

One read-out holds the critic z, and the actor's baseline c and preferences p_m for each motor or gate m.

    value     V = low + (high - low) σ(z)
    dopamine  δ = r + γ V(s') - V(s)
    critic    Δz ∝ ρ δ                              ρ falls as the levels stray from the greedy ones
    actor     c + Σ_m p_m(a_m) → (δ + κ r) / V'(z)   a regression, so any driver's steps can teach it
    choice    argmax p_m, for each m

The critic is not told the value of levels that were not tried. With overlapping kernels, that maximum
feeds on its own errors and diverges. For the same reason V is held between the lowest and highest
possible returns, and ρ never reaches 0. κ makes the actor favour reward now over the critic's promise,
so that a bump in V does not hold it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sapience_ros.brain.jit import Ints, RandomState, inlined, kernel, uniform
from sapience_ros.brain.learning.levels import Heads, add_basis, preference, winner
from sapience_ros.brain.learning.readout import Readout, nudge, read
from sapience_ros.brain.learning.replay import BREAKS, TERMINATES, Steps
from sapience_ros.brain.signals import Floats

CRITIC, BASELINE, FIRST_PREFERENCE = 0, 1, 2
GREEDINESS = 0.7
CURVE_RATE = 0.2  # most bodies answer a level almost linearly, so a curve needs more evidence
HEED = 2.0
IMITATION_RATE, IMITATION_MARGIN = 0.05, 0.3


class Rule(NamedTuple):
    """The constants of learning."""

    discount: float  # γ
    trace: float  # λ
    critic_rate: float
    actor_rate: float
    impatience: float  # κ
    flattest: float  # added to σ'(z) where the actor divides by it
    low: float
    high: float
    entries: int  # those of a replayed context that are in use


class Learner(NamedTuple):
    """One actor-critic, and its buffers."""

    matrix: Floats
    heads: Heads
    motors: int
    curious: bool  # whether its reward is curiosity
    out: Floats
    change: Floats
    greedy: Floats


def new_learner(readout: Readout, heads: Heads, motors: int, *, curious: bool) -> Learner:
    """Return an actor-critic on a read-out's weights."""
    out, change = np.zeros((2, readout.columns), np.float32)
    greedy = np.zeros(len(heads.options), np.float32)
    return Learner(readout.matrix, heads, motors, curious, out, change, greedy)


@inlined
def appraise(learner: Learner, rule: Rule, rows: Ints, weights: Floats) -> float:
    """Return a context's value, and leave the winning levels in `learner.greedy`."""
    read(learner.matrix, rows, weights, learner.out)
    for head in range(len(learner.greedy)):
        learner.greedy[head] = winner(learner.heads, head, learner.out)
    return rule.low + (rule.high - rule.low) / (1 + math.exp(-np.float64(learner.out[CRITIC])))


@inlined
def _slope(learner: Learner, rule: Rule) -> float:
    """Return dV/dz in the context that was just appraised, kept away from 0."""
    share = 1 / (1 + math.exp(-np.float64(learner.out[CRITIC])))
    return (rule.high - rule.low) * (share * (1 - share) + rule.flattest)


@kernel
def heed(learner: Learner, rule: Rule, advice: Floats, stakes: Floats) -> None:
    """Add a parabola that peaks at each motor's advised level, in the context that was just appraised."""
    for motor in range(learner.motors):
        first = learner.heads.first[motor]
        pull = HEED * rule.impatience * stakes[motor] / _slope(learner, rule)
        learner.out[first] += 2 * pull * advice[motor]
        learner.out[first + 1] -= pull
        learner.greedy[motor] = winner(learner.heads, motor, learner.out)


@inlined
def reinforce(
    learner: Learner,
    rule: Rule,
    rows: Ints,
    weights: Floats,
    levels: Floats,
    critic_error: float,
    merit: float,
) -> float:
    """Credit `levels` in the context that was just appraised. Return how greedy they were, 0 to 1.

    `merit` is what the actor should come to expect of them: δ + κ r.
    """
    heads, out, change = learner.heads, learner.out, learner.change
    strayed = 0.0
    for motor in range(learner.motors):
        strayed += min(abs(levels[motor] - learner.greedy[motor]), 1.0) / learner.motors
    surprise = merit / _slope(learner, rule) - out[BASELINE]
    for head in range(len(levels)):
        surprise -= preference(heads, head, levels[head], out)
    step = rule.actor_rate * min(max(surprise, -1.0), 1.0)
    change[:] = 0
    share_missed = min(max(critic_error / (rule.high - rule.low), -1.0), 1.0)
    change[CRITIC] = 4 * rule.critic_rate * (1 - GREEDINESS * strayed) * share_missed
    change[BASELINE] = step
    for head in range(len(levels)):
        add_basis(heads, head, levels[head], step, change)
        if not heads.options[head]:
            change[heads.first[head] + 1] *= CURVE_RATE
    nudge(learner.matrix, rows, weights, change)
    return 1 - strayed


@kernel
def imitate(learner: Learner, rows: Ints, weights: Floats, levels: Floats) -> None:
    """Make a teacher's `levels` win by a margin, in the context that was just appraised."""
    heads, out, change = learner.heads, learner.out, learner.change
    change[:] = 0
    for motor in range(learner.motors):
        first, level = heads.first[motor], levels[motor]
        if not heads.options[motor]:  # toward a parabola that peaks at the level
            change[first] = IMITATION_RATE * (2 * IMITATION_MARGIN * level - out[first])
            change[first + 1] = IMITATION_RATE * (-IMITATION_MARGIN - out[first + 1])
        elif abs(learner.greedy[motor] - level) > 1 / heads.options[motor]:
            add_basis(heads, motor, level, IMITATION_MARGIN, change)
            add_basis(heads, motor, learner.greedy[motor], -IMITATION_MARGIN, change)
    nudge(learner.matrix, rows, weights, change)


@kernel
def sweep(learner: Learner, rule: Rule, steps: Steps, end: int, length: int) -> None:
    """Learn from the `length` steps before row `end`, newest first.

    The critic learns λ-returns, cut as far as levels strayed from the greedy ones. The actor learns from
    each step's own δ, which is less noisy. A step that a person drove is also imitated.
    """
    capacity = len(steps.links)
    value_after = carried = 0.0
    for back in range(length + 1):
        row = (end - back) % capacity
        rows, weights, levels = steps.rows[row, : rule.entries], steps.weights[row], steps.levels[row]
        value = appraise(learner, rule, rows, weights)
        if back == 0 or steps.links[row] == BREAKS:
            value_after, carried = value, 0.0
            continue
        reward = steps.curiosity[(row + 1) % capacity] if learner.curious else steps.rewards[row]
        if steps.links[row] == TERMINATES:
            value_after = carried = 0.0
        dopamine = reward + rule.discount * value_after - value
        error = dopamine + rule.discount * carried
        greediness = reinforce(
            learner, rule, rows, weights, levels, error, dopamine + rule.impatience * reward
        )
        if steps.taught[row] and not learner.curious:
            imitate(learner, rows, weights, levels)
        value_after = value
        carried = min(max(value + rule.trace * greediness * error, rule.low), rule.high) - value


@kernel
def sweep_randomly(
    learner: Learner,
    rule: Rule,
    steps: Steps,
    first: int,
    filled: int,
    stretches: int,
    length: int,
    random: RandomState,
) -> None:
    """Sweep some random stretches of the `filled` rows from `first` on."""
    for _ in range(stretches):
        sweep(learner, rule, steps, first + int(uniform(random) * filled), min(length, filled))
