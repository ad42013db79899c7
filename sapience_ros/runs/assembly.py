"""One checkpoint from many processes. Each region leaves its part in a file, and one writer joins them."""

from __future__ import annotations

import math
import time
from collections.abc import Collection
from pathlib import Path

from sapience_ros.brain.checkpoint.format import CALLER, Checkpoint, Manifest, pack, replacing
from sapience_ros.brain.state import Arrays
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.logbook import PART

PATIENCE_S = 20.0
POLL_S = 0.02


def leave_part(folder: RunFolder, name: str, tick: int, part: Arrays) -> None:
    """Leave a region's snapshot of a tick for the writer."""
    folder.parts.mkdir(parents=True, exist_ok=True)
    path = folder.parts / f"{name}.{tick}.npz"
    try:
        with replacing(path) as file:
            file.write(pack(part))
    except OSError:
        path.touch()  # an empty part needs no room, and tells the writer not to wait
        raise


def clear_parts(folder: RunFolder, until_tick: float = math.inf) -> None:
    """Delete the parts that have been left, but for those of later ticks, which may be for the next save."""
    for path in folder.parts.glob("*"):
        if int(next(filter(str.isdigit, reversed(path.name.split("."))), 0)) <= until_tick:
            path.unlink(missing_ok=True)


def assemble(folder: RunFolder, manifest: Manifest, promised: Collection[str], logbook: Arrays) -> Path:
    """Write the checkpoint of the tick before `manifest.ticks`, or raise `OSError`.

    It waits for the `promised` regions' parts. Every other region keeps its last saved state.
    """
    ending = f".{manifest.ticks - 1}.npz"
    deadline = time.monotonic() + PATIENCE_S
    try:
        while missing := [region for region in promised if not any(folder.parts.glob(f"{region}*{ending}"))]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"no part came from {', '.join(missing)}")
            time.sleep(POLL_S)
        parts = {
            path.name.removesuffix(ending): path.read_bytes()
            for path in sorted(folder.parts.glob(f"*{ending}"))
        }
    finally:
        clear_parts(folder, manifest.ticks - 1)
    if failed := [region for region, part in parts.items() if not part]:
        raise OSError(f"{', '.join(failed)} could not write; is the disk full?")
    checkpoint = Checkpoint(manifest.model_copy(update={"older": {}}), parts)
    parts[PART] = pack(logbook)
    if folder.checkpoints():
        last = folder.latest()
        absent = {name: part for name, part in last.parts.items() if name not in (*parts, CALLER)}
        checkpoint = checkpoint.joined(Checkpoint(last.manifest, absent))
    return folder.save(checkpoint)
