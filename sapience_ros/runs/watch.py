"""What a robot's task and channels did, block by block, so that a report can say why it does not learn."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from sapience_ros.body.senses import Senses
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.signals import Floats, Observation
from sapience_ros.runs.effect import Effect
from sapience_ros.runs.journal import BLOCK_TICKS, Journal, Row

TASK, ENDINGS = "task", "endings"
SAMPLED = 32  # channels of a wide sensor, at most
LONGEST_DELAY_S, LONGEST_DELAY_TICKS = 1.0, 20
HELD = 0.5  # the share of a block at its highest or lowest value that gets a channel noted


class Tick(NamedTuple):
    """What is kept of one tick until its block is over."""

    gap: str  # why it does not follow on from the last, if it does not
    paid: list[float]  # by each term, and then from outside
    shown: Doubles  # the channels that the brain gets. An image counts as one, its brightness.
    sampled: Doubles  # some channels of every sensor, hidden or not
    commands: Floats


class Watch:
    """Writes two topics of a journal. The sums are done by the journal's writer, off the control path."""

    def __init__(self, journal: Journal, senses: Senses) -> None:
        self.journal, self.senses, robot = journal, senses, senses.robot
        self._terms = robot.reward.terms
        self._shown = {name: s.shape().kind == "image" for name, s in robot.sensors.items() if not s.hidden}
        self._names = [
            label
            for name, is_image in self._shown.items()
            for label in ([name] if is_image else (f"{name}.{c}" for c in robot.sensors[name].channels()))
        ]
        self._strides = {name: senses.quantities.measured[name] // SAMPLED + 1 for name in robot.sensors}
        self._effect = Effect(min(round(LONGEST_DELAY_S * robot.rate_hz), LONGEST_DELAY_TICKS))
        self._block: list[Tick] = []
        self._steps = 0

    def note(self, observation: Observation) -> None:
        """Take the tick that the senses have just observed."""
        values, measures = self.senses.values, self.senses.measures
        paid = [term.weight * measures.get(name, 0.0) for name, term in self._terms.items()]
        shown = [values[n].mean(axis=1) if image else values[n][0] for n, image in self._shown.items()]
        sampled = [values[name][0, ::stride] for name, stride in self._strides.items()]
        gap = self.senses.gaps.latest
        paid.append(self.senses.given)
        self._block.append(Tick(gap, paid, np.hstack(shown), np.hstack(sampled), observation.physical.copy()))
        self._steps += not gap
        if observation.ends_episode:
            self.journal.append(ENDINGS, observation.tick + 1, self._ending(observation))
            self._steps = 0
        if (observation.tick + 1) % BLOCK_TICKS == 0:
            block, self._block = self._block, []
            self.journal.work_out(TASK, observation.tick + 1, partial(self._summed_up, block))

    def _ending(self, observation: Observation) -> Row:
        """Return how an attempt ended. With no term, it was by the time limit."""
        kind = "success" if observation.outcome > 0 else "failure"
        terms = [
            name for name, term in self._terms.items() if term.ends == kind and self.senses.measures.get(name)
        ]
        return {"term": next(iter(terms), None), "outcome": observation.outcome, "steps": self._steps}

    def _summed_up(self, block: list[Tick]) -> Row:
        gaps, paid, shown, sampled, commands = map(np.array, zip(*block, strict=True))
        linked = gaps == ""
        row: Row = {"steps": int(linked.sum()), "gaps": Counter(gaps[~linked].tolist())}
        if not linked.any():
            return row
        moments = np.transpose([paid[linked].mean(axis=0), paid[linked].std(axis=0)]).tolist()
        rewards = paid[linked].sum(axis=1)
        if not any(self._shown.values()):  # what a command does to a picture is too far from linear to test
            row["effect"] = self._effect.evidence(sampled, commands.astype(float), linked)
        return row | {
            "terms": dict(zip(self._terms, moments, strict=False)),
            "outside": moments[-1],
            "rewards": [rewards.min(), rewards.max()],
            "held": self._held(shown[linked]),
        }

    def _held(self, values: Doubles) -> Row:
        """Return the channels that sat at their lowest or highest value, or were unknown throughout.

        Each has that value, its share of the ticks, and how many different values the channel took.
        """
        found: Row = {}
        for name, column in zip(self._names, values.T, strict=True):
            levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            if not levels.size:
                found[name] = [None, 1.0, 1]
            elif counts[end := 0 if counts[0] > counts[-1] else -1] >= HELD * len(column):
                found[name] = [levels[end], round(counts[end] / len(column), 2), len(levels)]
        return found
