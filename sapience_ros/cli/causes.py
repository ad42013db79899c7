"""The likely reasons why a robot does not learn, from its journal. Each rule is the same for every body."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sapience_ros.body.senses import GAPS
from sapience_ros.runs.eras import this_era
from sapience_ros.runs.journal import BLOCK_TICKS, Row
from sapience_ros.runs.watch import ENDINGS, TASK

OUTSIDE = "(from outside)"  # what a reward topic or a person paid
RECENT_BLOCKS, FEWEST_STEPS, FEWEST_ROWS = 20, 500, 8
RULING = 30  # times the spread of all the other terms
ROUNDING = 1e-20  # as a ratio of variances
SATURATED = 0.5  # of the ticks
MOSTLY = 0.8  # of the attempts
EVIDENCE = 5.0  # standard deviations; chance gives 3 to 4 among a body's pairs of channel and command
AT_ONCE_S, AT_ONCE_TICKS, RECENT_ATTEMPTS = 0.3, 3, 20
DROPPED, LATE, USED = 0.5, 0.1, 0.05  # shares of the updates, and of the ticks
LISTED = 4


class Cause(NamedTuple):
    """What is wrong, and what to try."""

    key: str
    finding: str
    advice: str


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:LISTED]) + f" and {len(names) - LISTED} more" * (len(names) > LISTED)


def paid_by_term(blocks: Sequence[Row]) -> dict[str, list[tuple[float, float]]]:
    """Return each block's mean and standard deviation, for the terms of the last block."""
    terms = {name: [row["terms"].get(name, (0, 0)) for row in blocks] for name in blocks[-1]["terms"]}
    return terms | {OUTSIDE: [row["outside"] for row in blocks]}


def _flat_reward(blocks: Sequence[Row], endings: Sequence[Row]) -> Iterator[Cause]:
    low, high = min(row["rewards"][0] for row in blocks), max(row["rewards"][1] for row in blocks)
    # A steady wage does teach, if something can cut it short.
    if low == high and not (low and any(ending["term"] for ending in endings)):
        yield Cause(
            "flat_reward",
            f"The reward never changes: it has been {low:g} on every tick.",
            "Check each term's channel and threshold, or add a term that pays for progress.",
        )


def _ruling_term(blocks: Sequence[Row]) -> Iterator[Cause]:
    weights, variances = [row["steps"] for row in blocks], {}
    for name, moments in paid_by_term(blocks).items():
        means, deviations = np.transpose(moments)
        between = (means - np.average(means, weights=weights)) ** 2
        variances[name] = float(np.average(between + deviations**2, weights=weights))
    top = max(variances, key=variances.__getitem__)
    rest = sum(variance for name, variance in variances.items() if name != top)
    # Terms that never vary, such as a wage or a prize not yet won, differ by rounding alone.
    if rest > ROUNDING * variances[top] and (ratio := (variances[top] / rest) ** 0.5) > RULING:
        yield Cause(
            "ruling_term",
            f"The reward is ruled by one term: {top} varies {ratio:,.0f} times as much as all the others.",
            "Lower its weight, or raise theirs, unless they are meant to count for nothing.",
        )


def _held_channels(blocks: Sequence[Row]) -> Iterator[Cause]:
    shares: Counter[tuple[str, float | None]] = Counter()
    for row in blocks:
        for name, (value, share, _) in row["held"].items():
            shares[name, value] += share * row["steps"]
    steps, dead, saturated = sum(row["steps"] for row in blocks), [], []
    for (name, value), held in shares.items():
        levels = max(row["held"][name][2] if name in row["held"] else BLOCK_TICKS for row in blocks)
        if levels == 1 and held == steps:
            dead.append(f"{name} ({'unknown' if value is None else f'{value:g}'})")
        elif value and levels > 2 and held >= SATURATED * steps:  # a switch has two levels, and 0 is rest
            saturated.append(f"{name} (at {value:g} on {held / steps:.0%} of ticks)")
    if dead:
        yield Cause(
            "dead_channel",
            f"A channel is dead: {_listed(dead)} did not change in the last {steps:,} ticks.",
            "Check its topic and driver. If it is meant to be still, it does no harm.",
        )
    if saturated:
        yield Cause(
            "saturated_channel",
            f"A channel is saturated: {_listed(saturated)}.",
            "Widen the sensor's range, or keep the robot within it.",
        )


def _no_effect(blocks: Sequence[Row]) -> Iterator[Cause]:
    evidence = [row["effect"] for row in blocks if row.get("effect") is not None]
    if len(evidence) >= FEWEST_ROWS and np.percentile(evidence, 75) < EVIDENCE:
        yield Cause(
            "no_effect",
            "The commands have no effect: they vary, and no channel follows them within a second.",
            "Check that the motors are on, and with `sapience doctor` that they listen to the topic.",
        )


def _short_attempts(endings: Sequence[Row], rate_hz: float) -> Iterator[Cause]:
    recent, limit = endings[-RECENT_ATTEMPTS:], max(AT_ONCE_TICKS, round(AT_ONCE_S * rate_hz))
    short = [ending for ending in recent if ending["steps"] <= limit]
    if len(short) >= MOSTLY * RECENT_ATTEMPTS:
        term = Counter(ending["term"] for ending in short).most_common(1)[0][0]
        yield Cause(
            "short_attempts",
            f"Attempts end at once: {len(short)} of the last {len(recent)} were over within {limit} ticks, "
            f"most by {f'the term {term}' if term else 'the time limit'}.",
            "Check that limit against where an attempt starts.",
        )


def _lost_ticks(blocks: Sequence[Row], dropped: float) -> Iterator[Cause]:
    gaps: Counter[str] = sum((Counter(row["gaps"]) for row in blocks[-RECENT_BLOCKS:]), Counter())
    late, steps = gaps[GAPS["late"]], sum(row["steps"] for row in blocks[-RECENT_BLOCKS:])
    symptoms = [f"{dropped:.0%} of the learning updates are dropped"] * (dropped > DROPPED)
    if late > LATE * max(late + steps, BLOCK_TICKS):
        symptoms.append(f"{late / (late + steps):.0%} of the ticks come late")
    if symptoms:
        yield Cause(
            "slow_computer",
            f"The computer is too slow: {' and '.join(symptoms)}.",
            "Lower rate_hz or brain.effort, free a core, or move regions to a workstation.",
        )
    elif gaps and sum(row["steps"] for row in blocks) < USED * BLOCK_TICKS * len(blocks):
        yield Cause(
            "lost_ticks",
            f"Hardly any tick can be learned from, mostly since {gaps.most_common(1)[0][0]}.",
            "The log and /diagnostics say why.",
        )


def _dropped_updates(journal: Path, since_tick: int) -> float:
    """Return the share of its updates that the worst region has lately dropped."""
    key, shares = "share of updates dropped", [0.0]
    for path in journal.glob("health.*.jsonl"):
        samples = [
            row[key] for row in this_era(journal, path.stem) if key in row and row["tick"] > since_tick
        ]
        shares += [fmean(samples)] if len(samples) > 1 else []
    return max(shares)


def find_causes(journal: Path, rate_hz: float) -> list[Cause]:
    """Return whatever seems wrong since the last new reward, with the most basic first."""
    if not (blocks := this_era(journal, TASK)):
        return []
    endings, scored = this_era(journal, ENDINGS), [row for row in blocks if row["steps"]]
    dropped = _dropped_updates(journal, blocks[-1]["tick"] - RECENT_BLOCKS * BLOCK_TICKS)
    causes = [*_lost_ticks(blocks, dropped), *_short_attempts(endings, rate_hz)]
    if sum(row["steps"] for row in scored[-RECENT_BLOCKS:]) >= FEWEST_STEPS:
        causes += [*_no_effect(scored[-RECENT_BLOCKS:]), *_held_channels(scored[-RECENT_BLOCKS:])]
        causes += [*_flat_reward(scored, endings), *_ruling_term(scored)]
    return causes
