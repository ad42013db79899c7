"""A brain that only acts, and so holds no more than that takes, and the journal of its run."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.region import Region
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import restore_signals
from sapience_ros.runs.journal import ATTEMPTS, Journal, read_journal

ENDS = "ends"  # the topic with a frozen run's first tick, and its last


def acting_brain(checkpoint: Checkpoint) -> Brain:
    """Return a checkpoint's brain, frozen. It acts as the whole one would, and must never be saved."""
    brain = Brain.from_checkpoint(Checkpoint(checkpoint.manifest, {}))
    for name in brain.regions.keys() & checkpoint.parts.keys():
        brain.regions[name].restore(_without_steps(brain.regions[name], checkpoint.arrays(name)))
    restore_signals(checkpoint, brain.signals)
    brain.learning = False
    brain.set_goal(None)
    return brain


def _without_steps(region: Region, saved: Arrays) -> Arrays:
    """Put a new region's own tables in place of the optimisers', and of those with a row for each step.

    They are most of a checkpoint, and only learning reads them. Restored from itself, a table is never
    written to, and so takes no memory.
    """
    rows = region.anatomy.replay_ticks
    tables = [
        key for key, array in saved.items() if array.ndim > 1 and (len(array) == rows or ".optimiser." in key)
    ]
    return saved | {key: _member(region, key) for key in tables}


def _member(owner: Any, path: str) -> Any:
    for name in path.split("."):
        owner = owner[int(name)] if name.isdigit() else getattr(owner, name)
    return owner


def begin_journal(journal: Path, tick: int) -> None:
    """Drop the journal of the last frozen run, and start one at a tick."""
    shutil.rmtree(journal, ignore_errors=True)
    Journal(journal).append(ENDS, tick, {})


def last_tick(journal: Path) -> int:
    """Return how far a frozen run has got: exactly once it has ended, and else within a block."""
    topics = ENDS, "observation", ATTEMPTS
    return max((row["tick"] for topic in topics for row in read_journal(journal, topic, 10_000)), default=0)


def frozen_ticks(journal: Path) -> int:
    """Return how long a frozen run has lasted."""
    return last_tick(journal) - min((int(row["tick"]) for row in read_journal(journal, ENDS)), default=0)
