"""Starting a graph's processes without `ros2 launch`, and keeping them alive."""

from __future__ import annotations

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Sequence
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING

from sapience_ros.body.names import NAMESPACE, checked_namespace
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.options import LAUNCHER, REFUSED, Options
from sapience_ros.nodes.transport import node_environment

if TYPE_CHECKING:
    from sapience_ros.nodes.forking import Fork

EXIT_PATIENCE_S = 40.0
RESPAWN_DELAY_S = 0.5
STARTS, STARTED_S = 5, 20.0  # a node that has never lived so long is given up after so many tries


def ros_arguments(
    options: Options, namespace: str = NAMESPACE, log_level: str = "info", *, sim_time: bool = False
) -> list[str]:
    """Return the arguments that give a node its options. Values go as JSON, so text stays text."""
    arguments = [
        "--ros-args",
        "-r",
        f"__ns:={checked_namespace(namespace)}",
        "--log-level",
        log_level,
    ]
    for name, value in {**options.model_dump(), "use_sim_time": sim_time}.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments


class Graph:
    """Child processes, each with one or more nodes. Leaving the `with` block stops and saves.

    With `fork` they first start as copies of this process, but for the simulator's, which may open a window.
    """

    def __init__(
        self,
        groups: Sequence[Sequence[str]],
        options: Options,
        namespace: str = NAMESPACE,
        log_level: str = "info",
        *,
        sim_time: bool = False,
        fork: bool = False,
    ) -> None:
        self.options = options.model_copy(update={"launch_id": uuid.uuid4().hex})
        self._arguments = partial(ros_arguments, namespace=namespace, log_level=log_level, sim_time=sim_time)
        self._groups = [tuple(group) for group in groups]
        self._fork = fork
        self.processes: dict[tuple[str, ...], subprocess.Popen[bytes] | Fork] = {}
        self._started_s: dict[tuple[str, ...], float] = {}
        self._starts_left = dict.fromkeys(self._groups, float(STARTS))

    def __enter__(self) -> Graph:
        for group in self._groups:
            self._spawn(group, self.options, fork=self._fork and "simulator" not in group)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        for process in self.processes.values():
            process.send_signal(signal.SIGTERM)
            process.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + EXIT_PATIENCE_S
        while time.monotonic() < deadline and any(p.poll() is None for p in self.processes.values()):
            with contextlib.suppress(KeyboardInterrupt):  # a second Ctrl-C must not cut the save short
                time.sleep(0.05)
        for process in self.processes.values():
            process.kill()
            process.wait()

    def running(self) -> bool:
        """Respawn whatever has died, and return False once `senses` has ended the run."""
        for group, process in list(self.processes.items()):
            code = process.poll()
            if code == 0 and "senses" in group:
                return False
            if (age_s := time.monotonic() - self._started_s[group]) > STARTED_S:
                self._starts_left[group] = math.inf
            if code == REFUSED or (code and (self.options.lockstep or self._starts_left[group] < 1)):
                raise SapienceError(f"the run ended because {' and '.join(group)} did")
            if code is not None and age_s > RESPAWN_DELAY_S:
                print(f"{' and '.join(group)} died; respawning", file=sys.stderr)
                self._spawn(group, self.options.model_copy(update={"armed": False}))
        return True

    def _spawn(self, group: tuple[str, ...], options: Options, *, fork: bool = False) -> None:
        self._started_s[group], arguments = time.monotonic(), self._arguments(options)
        self._starts_left[group] -= 1
        environment = {
            **node_environment(lockstep=options.lockstep),
            **os.environ,
            LAUNCHER: str(os.getpid()),
        }
        if fork:
            from sapience_ros.nodes.forking import Fork  # only now, since it imports ROS

            self.processes[group] = Fork(group, arguments, environment)
        else:
            command = [sys.executable, "-m", "sapience_ros.nodes.main", *group, *arguments]
            self.processes[group] = subprocess.Popen(command, env=environment)
