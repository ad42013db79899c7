"""Opening a checkpoint of any released format."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.checkpoint import Checkpoint, pack, read_checkpoint, snapshot
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import REGIONS, TOPICS, written_by

# Format 2 has more rows and entries at the end of each context. These arrays are laid out by it.
_GROWN = {
    "values.table", "interests.table", "habits.table", "frustration.trace",
    "now.rows", "now.weights", "real.steps.rows", "real.steps.weights",
}  # fmt: skip


def open_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint in a file, in the current format."""
    checkpoint = read_checkpoint(path)
    return _from_format_1(checkpoint) if checkpoint.manifest.format == 1 else checkpoint


def _from_format_1(old: Checkpoint) -> Checkpoint:
    """Keep every array. What format 1 lacks starts as in a new brain."""
    manifest, parts = old.manifest, dict(old.parts)
    anatomy = Anatomy(manifest.shape, manifest.settings, manifest.seed)
    for name in REGIONS.keys() & parts.keys():
        blanks = {topic: TOPICS[topic](anatomy.sizes) for topic in written_by(name)}
        fresh, arrays = snapshot(REGIONS[name](anatomy).state(), blanks), old.arrays(name)
        if name == "belief_network":  # it has learned with every input, so none may be muted now
            fresh["scales.suspects"][:] = 0
        parts[name] = pack(fresh | arrays | _grown(arrays, fresh))
    return Checkpoint(manifest.model_copy(update={"format": 2}), parts)


def _grown(arrays: Arrays, fresh: Arrays) -> Arrays:
    return {
        key: np.pad(
            arrays[key],
            [(0, max(new - old, 0)) for new, old in zip(fresh[key].shape, arrays[key].shape, strict=False)],
        )
        for key in _GROWN & arrays.keys() & fresh.keys()
    }
