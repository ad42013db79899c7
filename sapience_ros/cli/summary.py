"""A run in a few figures and lines."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli.verdict import competent_at, verdict_of
from sapience_ros.runs.acting import frozen_ticks
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import ATTEMPTS, BLOCK_TICKS, Row, read_journal
from sapience_ros.worlds.competence import RECENT


def recent(attempts: Sequence[Row]) -> str:
    """Describe the last few attempts."""
    last = list(attempts)[-RECENT:]
    outcomes = [attempt["outcome"] for attempt in last]
    if set(outcomes) == {-1, 0}:  # a task such as walking has falls, and no success
        return (
            f"last return {last[-1]['reward']:.1f}, and {outcomes.count(-1)} of the last {len(last)} failed"
        )
    if any(outcomes):
        return f"{outcomes.count(1)} of the last {len(last)} succeeded"
    return f"mean return {fmean(attempt['reward'] for attempt in last):.1f}" if last else ""


def summary(folder: RunFolder) -> dict[str, Any]:
    """Return the main figures of a run, with its verdict."""
    rate_hz = folder.latest().manifest.shape.rate_hz
    if folder.frozen and not folder.journal.is_dir():
        raise SapienceError(f"{folder.path} has not been run frozen by this user on this machine")
    attempts = read_journal(folder.journal, ATTEMPTS)
    blocks = read_journal(folder.journal, "observation")
    rates = [
        row["action_rate"] for row in read_journal(folder.journal, "executed")[-10:] if "action_rate" in row
    ]
    verdict = verdict_of(folder.journal, rate_hz, frozen=folder.frozen)
    return {
        "verdict": verdict._asdict() | {"causes": [cause._asdict() for cause in verdict.causes]},
        "travelled_m": round(BLOCK_TICKS * sum(block["travelled"] for block in blocks), 1),
        "covered_m2": round(BLOCK_TICKS * sum(block["covered"] for block in blocks), 1),
        "action_rate": round(fmean(rates), 3) if rates else None,
        "rate_hz": rate_hz,
        "ticks": frozen_ticks(folder.journal) if folder.frozen else folder.ticks(),
        "attempts": len(attempts),
        "recent": recent(attempts),
        "competent_at": None if folder.frozen else competent_at(attempts),
        "checkpoint": None if folder.frozen else str(folder.checkpoints()[-1]),
        "report": str(folder.report),
    }


def describe(figures: dict[str, Any]) -> str:
    """Return a summary's first lines."""
    verdict = figures["verdict"]
    attempts = f"{figures['attempts']} attempt" + "s" * (figures["attempts"] != 1)
    lines = [
        f"{figures['ticks']:,} ticks and {attempts}; {figures['recent']}".removesuffix("; "),
        f"{verdict['state'].capitalize()}. {verdict['reason']}",
        *(f"  {cause['finding']} {cause['advice']}" for cause in verdict["causes"]),
    ]
    if figures["competent_at"]:
        lines.append(f"18 of 20 were first reached at tick {figures['competent_at']:,}")
    return "\n".join(lines)
