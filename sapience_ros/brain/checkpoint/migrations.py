"""Opening a checkpoint of any released format."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.checkpoint.format import FORMATS, Checkpoint, pack, read_checkpoint, snapshot
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import REGIONS, TOPICS, written_by

# Each format has added rows and entries at the end of a context, and fields at the end of `foresight`.
_GROWN = {
    "values.table", "interests.table", "habits.table", "frustration.trace",
    "now.rows", "now.weights", "real.steps.rows", "real.steps.weights", "signal.foresight",
}  # fmt: skip


def open_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint in a file, in the current format."""
    checkpoint = read_checkpoint(path)
    return checkpoint if checkpoint.manifest.format == FORMATS[-1] else _migrated(checkpoint)


def _migrated(old: Checkpoint) -> Checkpoint:
    """Keep every array. What the old format lacks starts as in a new brain."""
    manifest, parts = old.manifest, dict(old.parts)
    anatomy = Anatomy(manifest.shape, manifest.settings, manifest.seed)
    for name in REGIONS.keys() & parts.keys():
        blanks = {topic: TOPICS[topic](anatomy.sizes) for topic in written_by(name)}
        fresh, arrays = snapshot(REGIONS[name](anatomy).state(), blanks), old.arrays(name)
        if name == "belief_network":  # format 1 has learned with every input, so none may be muted now
            fresh["scales.suspects"][:] = 0
        arrays.pop("signal.trend", None)  # it is read only on the tick that wrote it
        parts[name] = pack(fresh | arrays | _grown(arrays, fresh))
    return Checkpoint(manifest.model_copy(update={"format": FORMATS[-1]}), parts)


def _grown(arrays: Arrays, fresh: Arrays) -> Arrays:
    return {
        key: np.pad(
            arrays[key],
            [(0, max(new - old, 0)) for new, old in zip(fresh[key].shape, arrays[key].shape, strict=False)],
        )
        for key in _GROWN & arrays.keys() & fresh.keys()
    }
