"""Montague, Dayan and Sejnowski's foraging bee (1995), played by the softmax actor-critic."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.serial_decision import PaperDecision
from sapience_ros.brain.serial_decision.dopamine import TemporalDifference
from sapience_ros.experiments.trial import Plan, Result, mean, panels

VISITS, TRIALS = 40, 15
CONSTANT_UL = 2.0
BEE: dict[str, Any] = {
    "profile": "paper",
    "belief_network": {"curiosity": "none"},
    "working_memory": {"cells": 0},
}


class Bee(PaperDecision):
    """As in the source, it learns fast and from the last visit alone. The gain is fitted to the real bees."""

    critic_rate, actor_rate, gain = 0.0, 0.15, 2.7


def forage(seed: int, trials: int, mean_ul: float = CONSTANT_UL, *, learning: bool = True) -> list[float]:
    """Return each trial's share of visits to blue. Blue is constant until the colours swap after trial 15.

    A third of the other colour's flowers hold three times its mean, and the rest nothing.
    """
    brain = Brain.for_spaces(Discrete(1), Discrete(2), seed, BEE)
    brain.regions["serial_decision"] = bee = Bee(brain.anatomy, TemporalDifference())
    bee.actor_rate *= learning
    random, blue = np.random.default_rng(seed), []
    for visit in range(trials * VISITS):
        blue.append(brain.step(0) == 0)
        constant = blue[-1] == (visit < TRIALS * VISITS)
        nectar_ul = CONSTANT_UL if constant else 3 * mean_ul * (random.random() < 1 / 3)
        brain.step(0, 1 - math.exp(-nectar_ul / 6), terminated=True)
    return list(np.reshape(blue, (trials, VISITS)).mean(axis=1))


def run(plan: Plan) -> Result:
    """Swap the colours, and then raise the variable flower's mean."""
    figure, (swap, rising) = panels(2)
    table = {}
    for name, learning in (("bee", True), ("no learning", False)):
        blue = np.mean([forage(seed, 2 * TRIALS, learning=learning) for seed in plan.seeds(5)], axis=0)
        table[name] = {
            "blue while constant": mean(blue[1:TRIALS]),
            "blue after the swap": mean(blue[TRIALS + 1 :]),
        }
        swap.plot(range(1, 2 * TRIALS + 1), blue, "o-", markersize=3, label=name)
    swap.axhspan(0.73, 0.85, color="0.9")
    swap.set(xlabel="trial", ylabel="share of visits to blue", ylim=(0, 1))
    swap.legend()
    means_ul = [1, 2, 4, 8]
    variable = [1 - mean([forage(seed, TRIALS, ul)[1:] for seed in plan.seeds(3)]) for ul in means_ul]
    table |= {
        f"mean of {ul} µl": {"variable": round(share, 3)}
        for ul, share in zip(means_ul, variable, strict=True)
    }
    rising.plot(means_ul, variable, "o-")
    rising.set(xlabel="the variable flower's mean, µl", ylabel="share of visits to it", ylim=(0, 1))
    return Result(table, figure)
