"""Whether a run is learning, has learned, or is stuck, in plain words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, variance
from typing import Literal, NamedTuple

from sapience_ros.cli.causes import Cause, find_causes
from sapience_ros.runs.eras import own_attempts, own_blocks, this_era
from sapience_ros.runs.journal import BLOCK_TICKS, Row
from sapience_ros.worlds.competence import RECENT, competent

FEWEST_ATTEMPTS, FEWEST_BLOCKS = 9, 30  # for a trend; neighbouring blocks are much alike
SURE = 2.5  # standard errors
LEVEL = 0.1  # a change by less than this share of the whole gain
PATIENCE_TICKS = 10_000  # of learning, before no progress counts as stuck

State = Literal["learning", "learned", "stuck", "frozen"]


class Verdict(NamedTuple):
    """One word, the reason for it, and whatever seems wrong."""

    state: State
    reason: str
    causes: list[Cause]


class Trend(NamedTuple):
    """Scores at the start, in the middle third and in the last third of a run."""

    first: Sequence[float]
    middle: Sequence[float]
    last: Sequence[float]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Trend:
        """Return the trend of some rows' rewards."""
        scores, third = [row["reward"] for row in rows], len(rows) // 3
        return cls(scores[: min(third, RECENT)], scores[-2 * third : -third], scores[-third:])

    def rose_from(self, earlier: Sequence[float]) -> bool:
        """Whether the last scores are above earlier ones by more than chance (Welch's test)."""
        error = math.sqrt(variance(earlier) / len(earlier) + variance(self.last) / len(self.last))
        return fmean(self.last) - fmean(earlier) > SURE * error + 1e-6 * abs(fmean(earlier))

    def level(self) -> bool:
        """Whether the last two thirds differ little, beside the whole gain."""
        return abs(fmean(self.last) - fmean(self.middle)) < LEVEL * (fmean(self.last) - fmean(self.first))


def competent_at(attempts: Sequence[Row]) -> int | None:
    """Return the tick at which 18 of the last 20 attempts had first succeeded."""
    scores = []
    for attempt in attempts:
        scores.append(float(attempt["outcome"] > 0))
        if competent(scores, None):
            return int(attempt["tick"])
    return None


def _by_successes(attempts: Sequence[Row]) -> tuple[State, str] | None:
    successes = sum(attempt["outcome"] > 0 for attempt in attempts[-RECENT:])
    lately = f"{successes} of its last {RECENT} attempts succeeded"
    if competent_at(attempts[-RECENT:]):
        return "learned", f"{lately}."
    if (tick := competent_at(attempts)) and successes <= RECENT // 2:
        return "stuck", (
            f"It had learned by tick {tick:,}, but only {lately}. `sapience restore DIR best` goes back."
        )
    return None


def _by_trend(attempts: Sequence[Row], blocks: Sequence[Row], *, suspect: bool) -> tuple[State, str]:
    ticks = round(BLOCK_TICKS * sum(row["learning"] for row in blocks))
    trend, score = None, "return"
    if len(attempts) >= FEWEST_ATTEMPTS:
        trend = Trend.of(attempts)
    elif len(blocks) >= FEWEST_BLOCKS:
        trend, score = Trend.of(blocks), "reward a tick"
    if not (trend and trend.rose_from(trend.first)):
        wins = [attempt["outcome"] > 0 for attempt in attempts[-RECENT:]]
        if trend and ticks < PATIENCE_TICKS and 2 * sum(wins) > len(wins):
            return "learning", f"{sum(wins)} of its last {len(wins)} attempts succeeded."
        if suspect or ticks >= PATIENCE_TICKS:
            return "stuck", f"Its {score} shows no rise after {ticks:,} ticks of learning."
        return "learning", "It is too early to tell how well."
    rose = f"Its {score} has risen from {fmean(trend.first):.3g} to {fmean(trend.last):.3g}"
    outcomes = [attempt["outcome"] for attempt in attempts[-len(trend.last) :]]
    if (
        trend.level()
        and not any(a["outcome"] > 0 for a in attempts)
        and outcomes.count(-1) <= len(outcomes) / 10
    ):
        return "learned", f"{rose}, and has levelled off there."
    if ticks < PATIENCE_TICKS or trend.rose_from(trend.middle):
        return "learning", f"{rose}."
    return "stuck", f"{rose}, but has stopped rising short of a steady skill."


def verdict_of(journal: Path, rate_hz: float, *, frozen: bool = False) -> Verdict:
    """Judge a run since its last new reward or return to a checkpoint. What a person drove does not count."""
    causes = find_causes(journal, rate_hz)
    attempts, blocks = own_attempts(journal), own_blocks(journal)
    if frozen:
        return Verdict("frozen", "This run only acted, and learned nothing.", causes)
    if not blocks and any(row["teleop"] for row in this_era(journal, "executed")):
        return Verdict("learning", "It has only been taught so far, and has not driven by itself.", causes)
    if any(cause.key == "short_attempts" for cause in causes):  # then even a success means nothing
        return Verdict("stuck", "No attempt lasts long enough to learn from.", causes)
    return Verdict(*(_by_successes(attempts) or _by_trend(attempts, blocks, suspect=bool(causes))), causes)
