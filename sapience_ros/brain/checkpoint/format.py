"""Checkpoints: a whole brain at one tick, in one file.

The file is a zip of one `.npz` for each part, and then `manifest.json`, which lists the parts.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from pydantic import Field, JsonValue, NonNegativeInt, ValidationError

from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.settings import Settings, without_removed
from sapience_ros.brain.shapes import BodyShape, Strict
from sapience_ros.brain.signals import Signal
from sapience_ros.brain.spaces import ActionSpace, Part
from sapience_ros.brain.state import Arrays

FORMATS = 1, 2, 3, 4
MANIFEST = "manifest.json"
CALLER = "caller"  # the part that holds what `Brain.step` last returned
_SIGNAL = "signal."


class Manifest(Strict):
    """What is needed to build the brain that the parts fill."""

    format: Literal[1, 2, 3, 4] = 4
    ticks: NonNegativeInt
    seed: NonNegativeInt
    shape: BodyShape
    settings: Settings
    actions: ActionSpace
    observations: tuple[Part, ...] = ()  # where the sensors are in an observation; empty if it is flat
    robot: dict[str, JsonValue] = Field({})  # what the robot file said of the channels, motors and reward
    learning: bool = True
    reward: str = ""  # the terms of the robot file that it learned under, if it is known
    parts: tuple[str, ...] = ()
    older: dict[str, NonNegativeInt] = Field({})  # the ticks of each part that is from another tick


class Checkpoint(NamedTuple):
    """A manifest, and each part's bytes."""

    manifest: Manifest
    parts: dict[str, bytes]

    def part_ticks(self) -> dict[str, int]:
        """Return how many ticks each part had lived when it was taken."""
        return {name: self.manifest.older.get(name, self.manifest.ticks) for name in self.parts}

    def joined(self, other: Checkpoint) -> Checkpoint:
        """Return this checkpoint with each part of another that it lacks, or has an older one of."""
        mine = self.part_ticks()
        taken = {name: ticks for name, ticks in other.part_ticks().items() if ticks > mine.get(name, -1)}
        manifest = self.manifest.model_copy(update={"older": self.manifest.older | taken})
        return Checkpoint(manifest, self.parts | {name: other.parts[name] for name in taken})

    def arrays(self, part: str) -> Arrays:
        """Return a part's arrays."""
        try:
            with np.load(io.BytesIO(self.parts[part]), allow_pickle=False) as archive:
                return dict(archive)
        except (ValueError, TypeError, zipfile.BadZipFile):
            raise SapienceError(f"the checkpoint's {part} is not a set of plain arrays") from None

    def restore_signal(self, part: str, topic: str, signal: Signal) -> None:
        """Fill a signal with what a part last wrote on a topic."""
        with np.load(io.BytesIO(self.parts[part]), allow_pickle=False) as archive:
            data = archive[_SIGNAL + topic]
        if data.shape != signal.data.shape:
            raise SapienceError(f"the saved {topic} signal does not fit this brain")
        signal.data[:], signal.tick = data, self.manifest.ticks - 1


def snapshot(state: Arrays, signals: Mapping[str, Signal]) -> Arrays:
    """Return a part: a state, and the signals that its owner last wrote."""
    return state | {_SIGNAL + topic: signal.data.copy() for topic, signal in signals.items()}


def pack(part: Arrays) -> bytes:
    """Return a part's bytes."""
    buffer = io.BytesIO()
    np.savez(buffer, **part)  # type: ignore[arg-type]
    return buffer.getvalue()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint. If that fails, what was at `path` stays."""
    manifest = checkpoint.manifest.model_copy(update={"parts": tuple(checkpoint.parts)})
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, part in checkpoint.parts.items():
            archive.writestr(f"{name}.npz", part)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))


def format_of(path: Path) -> int | None:
    """Return a checkpoint's format, or None if it cannot be read."""
    with contextlib.suppress(OSError, LookupError, ValueError, TypeError, zipfile.BadZipFile, zlib.error):
        return int(json.loads(zipfile.Path(path, MANIFEST).read_bytes())["format"])
    return None


def _without_what_is_gone(fields: dict[str, Any]) -> dict[str, Any]:
    """Return an older manifest's JSON, less the keys that would now be refused."""
    fields.pop("contentment", None)
    return fields | {"settings": without_removed(dict(fields["settings"]))[0]}


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint as it was written, or say why it cannot be read."""
    try:
        with zipfile.ZipFile(path) as archive:
            fields = json.loads(archive.read(MANIFEST))
            if (version := fields["format"]) in FORMATS:
                manifest = Manifest.model_validate(_without_what_is_gone(fields))
                return Checkpoint(manifest, {name: archive.read(f"{name}.npz") for name in manifest.parts})
        cause = f"it has format {version}, and this release reads up to format {FORMATS[-1]}"
    except OSError as error:
        cause = error.strerror or str(error)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        cause = f"it is cut short, damaged or not a checkpoint ({error})"
    except KeyError as error:
        cause = f"it is partial or not a checkpoint ({error.args[0]})"
    except (ValidationError, ValueError, TypeError):
        cause = "its manifest is not a Sapience manifest"
    raise SapienceError(f"cannot read the checkpoint {path}: {cause}")
