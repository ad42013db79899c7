"""What was measured on each stored tick, so that an edited reward can be worked out for the past.

A replay holds only what the brain sees. The logbook also has the hidden sensors, the commands as sent,
and the rewards from outside. It is the `senses` part of a checkpoint, and its rows have the replay's keys.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from sapience_ros.body.quantities import Quantities
from sapience_ros.body.robot import Robot
from sapience_ros.body.senses import Senses
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.replay import Scores, key_of
from sapience_ros.brain.signals import LARGEST, Floats, Observation
from sapience_ros.brain.state import Arrays

PART = "senses"
MOST_BYTES = 32_000_000
VALUES = "values."


class Logbook:
    """A ring as long as the replay. The widest sensors, such as cameras, are left out if it is too large."""

    def __init__(
        self, robot: Robot, checkpoint: Checkpoint, renamed: Mapping[str, str] | None = None
    ) -> None:
        """Carry on from a checkpoint's. `renamed` has today's name of all in it that still means the same."""
        self.reward, self.quantities = robot.reward, Quantities(robot)
        rows = Anatomy(checkpoint.manifest.shape, checkpoint.manifest.settings, 0).replay_ticks
        self.keys, self.given, self.stored = np.full(rows, -1, np.int64), np.zeros(rows), 0
        self.values: dict[str, Floats] = {}
        room = MOST_BYTES // (4 * rows)
        for name, width in sorted(self.quantities.measured.items(), key=lambda item: item[1]):
            if (room := room - width) >= 0:
                self.values[name] = np.full((rows, width), np.nan, np.float32)
        old = checkpoint.arrays(PART) if PART in checkpoint.parts else {}
        if old:
            self.stored = int(old["stored"])
            kept = np.arange(max(self.stored - min(rows, len(old["keys"])), 0), self.stored)
            now, before = kept % rows, kept % len(old["keys"])
            self.keys[now], self.given[now] = old["keys"][before], old["given"][before]
            for was, name in ({n: n for n in self.values} if renamed is None else renamed).items():
                if (
                    name in self.values
                    and np.shape(old.get(VALUES + was, ()))[1:] == self.values[name].shape[1:]
                ):
                    self.values[name][now] = old[VALUES + was][before]

    def note(self, observation: Observation, senses: Senses) -> None:
        """Keep a tick, if the regions do."""
        if observation.teaches:
            row, self.stored = self.stored % len(self.keys), self.stored + 1
            self.keys[row], self.given[row] = key_of(observation), senses.given
            for name, values in self.values.items():
                values[row] = senses.values[name][0]

    def state(self) -> Arrays:
        """Return a copy of everything."""
        arrays = {VALUES + name: values.copy() for name, values in self.values.items()}
        return arrays | {
            "keys": self.keys.copy(),
            "given": self.given.copy(),
            "stored": np.array(self.stored),
        }

    def score(self, starts: Longs, arrivals: Longs) -> Scores:
        """Return what the steps between some keys earn today."""
        rewards, (ends, failed) = np.full(len(starts), np.nan, np.float32), np.zeros((2, len(starts)), bool)
        measures, rows = (
            self._measures(),
            {key: row for row, key in enumerate(self.keys.tolist()) if key >= 0},
        )
        for step, keys in enumerate(zip(starts.tolist(), arrivals.tolist(), strict=True)):
            before, now = (measures.get(rows.get(key, -1)) for key in keys)
            if before is not None and now is not None:
                score = self.reward.score(before, now, 0)
                rewards[step] = min(max(score.reward + self.given[rows[keys[1]]], -LARGEST), LARGEST)
                ends[step], failed[step] = score.terminated, score.outcome < 0
        return Scores(rewards, ends, failed)

    def _measures(self) -> dict[int, dict[str, float]]:
        """Return what each term is of, for the rows in which all are known."""
        count, terms = min(self.stored, len(self.keys)), self.quantities.terms
        if not count:
            return {}
        values = {name: values[:count].astype(np.float64) for name, values in self.values.items()}
        values = self.quantities.with_inputs(values)
        if not all(formula.reads <= values.keys() for formula in terms.values()):
            return {}
        table = np.hstack([np.empty((count, 0)), *(formula(values) for formula in terms.values())])
        known = np.flatnonzero(~np.isnan(table).any(axis=1)).tolist()
        return {row: dict(zip(terms, table[row].tolist(), strict=True)) for row in known}
