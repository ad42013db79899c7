"""Where a journal stops being comparable: at a new reward, a changed body, or an earlier brain."""

from __future__ import annotations

from pathlib import Path

from sapience_ros.runs.journal import ATTEMPTS, Journal, Row, read_journal

ERAS = "eras"


def note_reward(journal: Path, tick: int, reward: str) -> None:
    """Note the reward that a run starts under. The first one that is noted counts from the beginning."""
    eras = read_journal(journal, ERAS)
    if not eras:
        Journal(journal).append(ERAS, 0, {"reward": reward, "why": ""})
    elif eras[-1]["reward"] != reward:
        Journal(journal).append(ERAS, tick, {"reward": reward, "why": "a new reward"})


def note_break(journal: Path, tick: int, reward: str, why: str) -> None:
    """Note that a run goes on with another brain, which has learned under some reward."""
    Journal(journal).append(ERAS, tick, {"reward": reward, "why": why})


def this_era(journal: Path, topic: str, last_bytes: int | None = None) -> list[Row]:
    """Return a topic's rows since the last such break."""
    since = max((era["tick"] for era in read_journal(journal, ERAS)), default=0)
    return [row for row in read_journal(journal, topic, last_bytes) if row["tick"] > since]


def own_attempts(journal: Path, last_bytes: int | None = None) -> list[Row]:
    """Return this era's attempts in which no person drove."""
    return [row for row in this_era(journal, ATTEMPTS, last_bytes) if not row.get("taught")]


def own_blocks(journal: Path, last_bytes: int | None = None) -> list[Row]:
    """Return this era's blocks of observations in which the brain drove, and no person did."""
    executed = read_journal(journal, "executed", last_bytes)
    own = {row["tick"] for row in executed if row["deliberate"] + row["habit"] and not row["teleop"]}
    return [row for row in this_era(journal, "observation", last_bytes) if row["tick"] in own]
