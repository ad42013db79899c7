"""The OpenGL context that MuJoCo's renderer needs. On Linux it takes no display."""

from __future__ import annotations

import atexit
import importlib
import os
import sys
from ctypes.util import find_library
from functools import cache
from typing import Any

from sapience_ros.brain.errors import SapienceError

HEADLESS = {"osmesa": "OSMesa", "egl": "EGL"}  # MuJoCo's name for each, and its library's
WINDOWED = "glfw"
REMEDY = "run `sudo apt install libosmesa6`, and leave MUJOCO_GL and PYOPENGL_PLATFORM unset"


def backend() -> str:
    """Return the kind of OpenGL that MUJOCO_GL asks for, or else the first that is installed."""
    if (asked := os.environ.get("MUJOCO_GL", "").lower().strip()) in (*HEADLESS, WINDOWED):
        return asked
    if sys.platform == "linux":
        for name, file in HEADLESS.items():
            if find_library(file):
                return name
        raise SapienceError(f"a camera in MuJoCo needs OpenGL, and neither OSMesa nor EGL is here: {REMEDY}")
    return WINDOWED


@cache
def context(name: str) -> Any:
    """Return the process's one context of a kind.

    A renderer that is collected frees its textures in whichever context is current, so all worlds share one.
    """
    os.environ.setdefault("LP_NUM_THREADS", "0")  # a small picture gains nothing from Mesa's threads
    try:
        made = importlib.import_module(f"mujoco.{name}").GLContext(1, 1)
        made.make_current()
    except Exception as error:  # PyOpenGL and GLFW raise many kinds for a missing library or driver
        raise failure(name, error) from None
    atexit.register(made.free)  # later, the modules that it needs are gone
    return made


def failure(name: str, error: Exception) -> SapienceError:
    """Return the one line for a kind of OpenGL that does not work."""
    why = " ".join(str(error).split())
    return SapienceError(f"a camera in MuJoCo needs OpenGL: {REMEDY}. {name} failed with: {why}")
