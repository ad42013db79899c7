"""When a learner counts as competent, for runs, experiments and benchmarks alike."""

from __future__ import annotations

from statistics import fmean

RECENT, NEEDED = 20, 18


def competent(scores: list[float], threshold: float | None) -> bool:
    """Whether the last 10 returns reach a threshold or, with none, 18 of the last 20 attempts succeeded."""
    if threshold is None:
        return len(scores) >= RECENT and sum(scores[-RECENT:]) >= NEEDED
    return len(scores) >= 10 and fmean(scores[-10:]) >= threshold
