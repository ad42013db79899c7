"""Keeping a checkpoint for good, and going back to one."""

from __future__ import annotations

import re
from pathlib import Path

from filelock import FileLock

from sapience_ros.brain.checkpoint.format import Checkpoint, write_checkpoint
from sapience_ros.brain.errors import SapienceError
from sapience_ros.runs.best import BEST
from sapience_ros.runs.eras import note_break
from sapience_ros.runs.folder import NEWEST, RunFolder


def pin(folder: RunFolder, name: str, which: str = NEWEST) -> Path:
    """Copy a checkpoint to where no save replaces it. The run may be going on."""
    if not re.fullmatch(r"[^\W\d_][\w.-]{0,59}", name) or name in (NEWEST, BEST):
        raise SapienceError(
            "a pin's name is a letter and then up to 59 letters, digits, dots and dashes, "
            f"but not {NEWEST} or {BEST}; {name!r} will not do"
        )
    checkpoint, path = folder.checkpoint(which), folder.pins / f"{name}.brain"
    folder.pins.mkdir(exist_ok=True)
    with FileLock(folder.pins / ".lock"):
        if path.exists():
            raise SapienceError(f"{path} exists; pick another name, or delete that file")
        write_checkpoint(path, checkpoint)
    return path


def restore(folder: RunFolder, which: str) -> Path:
    """Make an earlier brain the newest, a tick later. Return the pin that keeps the one it displaces."""
    folder.require_checkpoint()
    with folder.claimed():
        earlier, newest = folder.checkpoint(which), folder.latest()
        if not (kept := folder.pins / f"left-at-{newest.manifest.ticks}.brain").exists():
            pin(folder, kept.stem)
        # Later than every part, or one from a workstation would count as newer and stay.
        ticks = 1 + max(newest.manifest.ticks, *newest.part_ticks().values())
        note_break(folder.journal, ticks, earlier.manifest.reward, f"back to {which}")
        folder.save(
            Checkpoint(earlier.manifest.model_copy(update={"ticks": ticks, "older": {}}), earlier.parts)
        )
    return kept
