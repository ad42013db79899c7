"""Finding Gazebo, and running one of our worlds in it, out of reach of any other."""

from __future__ import annotations

import contextlib
import json
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
import weakref
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sapience_ros.body.mount import CENTRED, Mount
from sapience_ros.brain.errors import SapienceError
from sapience_ros.worlds.gazebo.model import put, read_model, scan_period_s

SCAN_PATIENCE_S, FIRST_SCAN_S = 60.0, 3.0
DROP_M = 0.3  # a model's origin may be above its wheels, so it is let down on to the floor
HERE = Path(__file__).resolve().parent
HOW_TO_GET_IT = (
    "run `make gazebo`, which installs it from conda-forge, or set SAPIENCE_GAZEBO to the prefix of one "
    "that has gz-sim's Python bindings"
)


def find_gazebo() -> Path:
    """Return the prefix that SAPIENCE_GAZEBO names, or else the checkout's own, or that of `gz`."""
    named, on_path = os.environ.get("SAPIENCE_GAZEBO"), shutil.which("gz")
    checkouts = HERE.parents[2], Path(sys.prefix).parent  # the second, if colcon has copied the package
    found = [
        *(checkout / ".gazebo" for checkout in checkouts),
        *([Path(on_path).parents[1]] if on_path else []),
    ]
    for prefix in [Path(named).expanduser().resolve()] if named else found:
        if (prefix / "bin/gz").exists() and (prefix / "bin/python3").exists():
            return prefix
    raise SapienceError(f"Gazebo was not found{f' in {named}' if named else ''}: {HOW_TO_GET_IT}")


def gazebo_environment(prefix: Path) -> dict[str, str]:
    """Return the variables that confine Gazebo to this machine and a new partition, with no ROS in them."""
    environment = {
        name: value for name, value in os.environ.items() if name not in ("LD_LIBRARY_PATH", "PYTHONPATH")
    }
    if (ogre := prefix / "lib/OGRE-Next").exists():  # as activating a conda environment would
        environment |= {"CONDA_PREFIX": str(prefix), "OGRE2_RESOURCE_PATH": str(ogre)}
    path = f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}"
    return environment | {"PATH": path, "GZ_IP": "127.0.0.1", "GZ_PARTITION": f"sapience-{uuid.uuid4().hex}"}


def _end(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _lockstep_world(name: str, mount: Mount) -> ElementTree.Element:
    """Return one of our worlds, to run as fast as it is stepped and with no plugins in its models."""
    sdf = ElementTree.parse(HERE / f"{name}.sdf").getroot()
    for pose in sdf.iterfind(".//sensor[lidar]/pose"):
        height = str(pose.text).split()[2]
        pose.text = f"{mount.x_m} {mount.y_m} {height} {math.pi * mount.upside_down} 0 {mount.yaw}"
    for model in sdf.iter("model"):
        model[:] = [child for child in model if child.tag != "plugin"]
    for physics in sdf.iter("physics"):
        put(physics, "real_time_factor", 0)
    return sdf


def _replace_robot(world: ElementTree.Element, robot: ElementTree.Element, file: Path) -> None:
    """Include a model from a file of its own, so that it is read by its own version of SDF."""
    ElementTree.ElementTree(robot).write(file)
    world[:] = [child for child in world if child.get("name") != "robot"]
    include = ElementTree.SubElement(world, "include")
    for tag, value in {"uri": file, "name": "robot", "pose": f"-1.5 0 {DROP_M} 0 0 0"}.items():
        put(include, tag, value)


class Gazebo:
    """A server that moves only when told to. It ends with this object, or with this process."""

    def __init__(self, world: str, scan_s: float, mount: Mount = CENTRED, model: Path | None = None) -> None:
        """Start a world. A `model` takes its robot's place, with its own lidar, rate of scans and drive."""
        prefix = find_gazebo()
        self.environment, self.prefix = gazebo_environment(prefix), prefix
        sdf = _lockstep_world(world, mount)
        robot = read_model(model) if model else sdf
        self.step_s = float(sdf.findtext(".//max_step_size", ""))
        self.scan_steps = self.steps = 0
        for lidar in robot.iterfind(".//sensor"):
            self.scan_steps = max(round(((model and scan_period_s(robot)) or scan_s) / self.step_s), 1)
            put(lidar, "update_rate", 1 / (self.scan_steps * self.step_s))
        self._owed_s = 0.0
        ours, theirs = socket.socketpair()
        with ours, theirs, tempfile.TemporaryDirectory() as folder:
            if model:
                _replace_robot(sdf[0], robot, Path(folder, "robot.sdf"))
            ElementTree.ElementTree(sdf).write(file := Path(folder, "world.sdf"))
            self._start(
                ["python3", str(HERE / "server.py"), str(file), str(theirs.fileno())], theirs.fileno()
            )
            theirs.close()
            self._channel = ours.makefile("rw")
            self.state: dict[str, Any] = {}
            self._wake()

    def show(self) -> None:
        """Open Gazebo's window on the world."""
        self._start(["gz", "sim", "-g"])

    def run(self, seconds: float, **request: Any) -> None:
        """Let time pass under a request, and set `state`. Less than a step is carried over."""
        self._owed_s += seconds
        if steps := math.floor(self._owed_s / self.step_s + 1e-6):
            self._owed_s -= steps * self.step_s
            self._ask(steps, request)

    def settle(self, **request: Any) -> None:
        """Carry out a request that moves things by hand, and wait until the sensors show it."""
        self._ask(self._steps_to_settle(), request)

    def _steps_to_settle(self) -> int:
        return 2 + (-(self.steps + 2) % self.scan_steps if self.scan_steps else 0)

    def _wake(self) -> None:
        """Step until the first scan. Gazebo skips any that fall due before its renderer has started."""
        for _ in range(round(SCAN_PATIENCE_S / FIRST_SCAN_S)):
            if self._exchange(self._steps_to_settle(), {"patience_s": FIRST_SCAN_S}):
                return
        raise SapienceError("Gazebo's lidar does not render; is Mesa or a GPU driver installed?")

    def _ask(self, steps: int, request: dict[str, Any]) -> None:
        if not self._exchange(steps, {"patience_s": SCAN_PATIENCE_S, **request}):
            raise SapienceError(f"nothing comes from Gazebo on {' or '.join(self.state['late'])}")

    def _exchange(self, steps: int, request: dict[str, Any]) -> bool:
        self.steps += steps
        due_s = (self.steps - self.steps % self.scan_steps - 0.5) * self.step_s if self.scan_steps else -1
        request = {"steps": steps, "scan_by_s": due_s, "end_s": (self.steps - 0.5) * self.step_s, **request}
        try:
            print(json.dumps(request), file=self._channel, flush=True)
            self.state = json.loads(self._channel.readline())
        except (OSError, ValueError):
            raise SapienceError(
                f"Gazebo in {self.prefix} has stopped; if it never started, {HOW_TO_GET_IT}"
            ) from None
        return not self.state["late"]

    def _start(self, command: list[str], *descriptors: int) -> None:
        # In a session of its own, so that Ctrl-C lets the run end in order.
        process = subprocess.Popen(
            command,
            env=self.environment,
            pass_fds=descriptors,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        weakref.finalize(self, _end, process)
