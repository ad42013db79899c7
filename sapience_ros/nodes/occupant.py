"""Which class plays a region in a node, and where its learning is kept."""

from __future__ import annotations

import contextlib
import pkgutil

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.region import Region
from sapience_ros.brain.wiring import PHASES, region_class


def replacement_class(name: str, path: str) -> type[Region]:
    """Return the user's class for a region, at `module:Class`."""
    try:
        kind = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise SapienceError(f"replace: cannot import {path}: {error}") from None
    methods = [phase.method for phase in PHASES if phase.region == name]
    if not (isinstance(kind, type) and issubclass(kind, Region) and all(hasattr(kind, m) for m in methods)):
        raise SapienceError(f"replace: {path} is not a Region with the methods {' and '.join(methods)}")
    return kind


def build_region(name: str, path: str | None, checkpoint: Checkpoint) -> tuple[Region, str]:
    """Return a region as a checkpoint left it, and the name of its part.

    A replacement has a part of its own, so ours keeps what it learned. It starts from ours if that fits.
    """
    manifest = checkpoint.manifest
    kind = region_class(name, manifest.settings) if path is None else replacement_class(name, path)
    region = kind(Anatomy(manifest.shape, manifest.settings, manifest.seed))
    part = name if path is None else f"{name}@{path.replace(':', '.')}"
    if part in checkpoint.parts:
        region.restore(checkpoint.arrays(part))
    elif name in checkpoint.parts:
        with contextlib.suppress(SapienceError):
            region.restore(checkpoint.arrays(name))
    return region, part
