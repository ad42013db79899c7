"""PVLV, O'Reilly and Frank's model of dopamine (2006), on linear read-outs of the context.

Values run from 0 (the worst punishment) through 0.5 (nothing) to 1 (the best reward).

    PVe   the reward
    PVi   expects the reward, and learns on every step
    LVe   the value of a cue; learns fast, while the filter is open
    LVi   the same, but slowly; it cancels a cue that has long been familiar
    the filter is open when PVe or PVi is beyond 0.2 or 0.8
    δ  =  PVe - PVi while it is open, and otherwise the rise of LVe - max(LVi, 0.1)

A cue is an input that is still there when the reward comes. So value never travels back along a route.
"""

from __future__ import annotations

import numpy as np

from sapience_ros.brain.learning.readout import COLUMNS, Context, nudge, read
from sapience_ros.brain.serial_decision.dopamine import Dopamine, Transition
from sapience_ros.brain.signals import Floats

PVI, LVE, LVI = range(3)
RATES = np.array([0.02, 0.05, 0.001] + [0] * (COLUMNS - 3), np.float32)
NOTHING, FILTER, LVI_FLOOR = 0.5, 0.3, 0.1


class Pvlv(Dopamine):
    """Primary value and learned value."""

    saved = ("matrix", "scale", "was_open")

    def __init__(self, rows: int) -> None:
        self.matrix = np.zeros(rows * COLUMNS, np.float32)
        self.scale, self.was_open = 0.0, False

    def values(self, context: Context) -> Floats:
        """Return PVi, LVe and LVi in a context."""
        out = np.empty(COLUMNS, np.float32)
        read(self.matrix, *context, out)
        return out + np.float32(NOTHING)

    def release(self, step: Transition) -> float:
        self.scale = max(self.scale, 2 * abs(step.reward))
        primary = NOTHING + (step.reward and step.reward / self.scale)
        before, now = self.values(step.before), self.values(step.now)
        opened = max(abs(primary - NOTHING), abs(before[PVI] - NOTHING)) > FILTER
        if step.learning:
            expects = np.arange(COLUMNS) == PVI
            nudge(self.matrix, *step.before, RATES * expects * (np.float32(primary) - before))
            if opened:
                lasting = np.isin(step.before.rows, step.now.rows[step.now.weights > 0])
                cues = Context(step.before.rows, step.before.weights * lasting)
                nudge(self.matrix, *cues, RATES * ~expects * (np.float32(primary) - self.values(cues)))
        spent, self.was_open = self.was_open, bool(opened)
        if opened:
            return self.scale * float(primary - before[PVI])
        learned_before, learned_now = (each[LVE] - max(each[LVI], LVI_FLOOR) for each in (before, now))
        rise = float(learned_now - learned_before)
        return self.scale * (max(rise, 0.0) if spent else rise)  # a cue that has had its say may go
