"""Whether commands move anything: a Granger test on blocks of ticks."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.jit import Doubles

PAST = 3  # ticks of a channel's own history
FEWEST_ROWS = 40
FADING = 0.95  # of older blocks' evidence, with each block
TRIFLE = 1e-5  # of a column's size: what is left of it by rounding


def _unit(columns: Doubles, scale: Doubles) -> Doubles:
    """Return columns with no mean and a length of 1, or of 0 where they hardly vary beside `scale`."""
    columns = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(columns, axis=0)
    scaled: Doubles = columns / np.where(lengths > TRIFLE * np.linalg.norm(scale, axis=0), lengths, np.inf)
    return scaled


def _scores(channels: Doubles, commands: Doubles, linked: NDArray[np.bool_], longest: int) -> Doubles | None:
    """Return r √n for each pair of a channel and a cause. With no effect, each is about standard normal.

    Row t has a tick's channels, the commands that led up to it, and whether it follows on from the last.
    Each channel is fitted to its own past, x[t] ~ 1, x[t-1], x[t-2], x[t-3]. What is left is correlated with
    each command and with its change, up to `longest` ticks earlier.
    """
    rows = np.arange(max(longest + 1, PAST), len(channels))
    rows = rows[np.all([linked[rows - age] for age in range(PAST)], axis=0)]
    if len(rows) < FEWEST_ROWS:
        return None
    sent = np.hstack([commands[rows - age] for age in range(longest + 2)])
    motors = commands.shape[1]
    causes = np.hstack([sent, sent[:, :-motors] - sent[:, motors:]])
    if not (causes := _unit(causes, np.ones_like(causes))).any():
        return None
    channels = np.nan_to_num(channels)
    now = channels[rows]
    past = np.stack([channels[rows - age].T for age in range(1, PAST + 1)], axis=2)
    past -= past.mean(axis=1, keepdims=True)
    fitted = (past @ (np.linalg.pinv(past, TRIFLE) @ now.T[:, :, None]))[:, :, 0].T
    return np.asarray(_unit(now - fitted, now).T @ causes * np.sqrt(len(rows)))


class Effect:
    """Finds an effect that is strong in one block, or weak but alike in many (Stouffer's sum)."""

    def __init__(self, longest_delay_ticks: int) -> None:
        self._longest = longest_delay_ticks
        self._sum: Doubles = np.zeros(())
        self._variance = 0.0

    def evidence(self, channels: Doubles, commands: Doubles, linked: NDArray[np.bool_]) -> float | None:
        """Take a block. Return the largest score, or None if it is too broken or its commands are still."""
        if (scores := _scores(channels, commands, linked, self._longest)) is None:
            return None
        self._sum, self._variance = FADING * self._sum + scores, FADING**2 * self._variance + 1
        return float(max(np.abs(scores).max(), np.abs(self._sum).max() / self._variance**0.5))
