"""One checkpoint from many processes. Each region leaves its part in a file, and one writer joins them."""

from __future__ import annotations

import time
from collections.abc import Collection
from pathlib import Path

from sapience_ros.brain.checkpoint import Checkpoint, Manifest, pack, replacing
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.runs.folder import RunFolder

PATIENCE_S = 20.0
POLL_S = 0.02


def _part_path(folder: RunFolder, region: str, tick: int) -> Path:
    return folder.parts / f"{region}.{tick}.npz"


def leave_part(folder: RunFolder, region: str, tick: int, part: Arrays) -> None:
    """Leave a region's snapshot of a tick for the writer."""
    folder.parts.mkdir(parents=True, exist_ok=True)
    path = _part_path(folder, region, tick)
    try:
        with replacing(path) as file:
            file.write(pack(part))
    except OSError:
        path.touch()  # an empty part needs no room, and tells the writer not to wait
        raise


def clear_parts(folder: RunFolder) -> None:
    """Delete whatever parts have been left."""
    for path in folder.parts.glob("*"):
        path.unlink(missing_ok=True)


def assemble(folder: RunFolder, manifest: Manifest, promised: Collection[str]) -> Path:
    """Write the checkpoint of the tick before `manifest.ticks`, or raise `OSError`.

    It waits for the `promised` regions' parts. Every other region keeps its last saved state.
    """
    paths = {region: _part_path(folder, region, manifest.ticks - 1) for region in promised}
    deadline = time.monotonic() + PATIENCE_S
    try:
        while missing := [region for region, path in paths.items() if not path.exists()]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"no part came from {', '.join(missing)}")
            time.sleep(POLL_S)
        parts = {region: path.read_bytes() for region, path in paths.items()}
    finally:
        clear_parts(folder)
    if failed := [region for region, part in parts.items() if not part]:
        raise OSError(f"{', '.join(failed)} could not write; is the disk full?")
    if parts.keys() < REGIONS.keys() and folder.checkpoints():
        parts = {name: part for name, part in folder.latest().parts.items() if name in REGIONS} | parts
    return folder.save(Checkpoint(manifest, parts))
