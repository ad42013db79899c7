"""A software brain that lets a ROS 2 robot learn a task by itself."""

import importlib
import sys


def _import_numba() -> None:
    """Import numba with `coverage` hidden: it fails on the old versions that come with an apt ROS."""
    imported = sys.modules.get("coverage")
    sys.modules["coverage"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("numba")
    finally:
        del sys.modules["coverage"]
        if imported:
            sys.modules["coverage"] = imported


_import_numba()

from sapience_ros.brain.brain import Brain  # noqa: E402
from sapience_ros.brain.errors import SapienceError  # noqa: E402

__all__ = ["Brain", "SapienceError"]
