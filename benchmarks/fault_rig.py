"""The graph that `benchmarks.faults` strikes, and a witness that stands where the base does.

Run as a program, this is the graph's launcher. Like `ros2 launch`, it dies of SIGTERM without a word to its
children.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Twist
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import SetBool

from sapience_ros.brain.checkpoint.format import replacing
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Source
from sapience_ros.brain.wiring import REGIONS, written_by
from sapience_ros.nodes.graph import EXIT_PATIENCE_S, Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder

PATIENCE_S = 120.0
RETRY_S = 1.0
OUTPUTS = {"senses": "observation", "reflex": "executed", **{name: written_by(name)[0] for name in REGIONS}}
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1

Trace = list[tuple[float, bool]]  # when each message came, and whether it drove the robot


def alive(pid: int) -> bool:
    """Whether a process has yet to end."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Rig:
    """Starts the launcher, listens to the commands and to each node's output, and calls the services."""

    def __init__(self, out: Path, groups: Sequence[Sequence[str]], context: Any) -> None:
        self.out, self.folder, self.groups = out, RunFolder(out / "run"), groups
        self.commands: Trace = []
        self.decisions: Trace = []
        self.heard_s = dict.fromkeys(OUTPUTS, 0.0)
        self.node, self.executor = Node("witness", context=context), SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.node.create_subscription(Twist, "/cmd_vel", self._on_command, 10)
        for name, topic in OUTPUTS.items():
            self.node.create_subscription(
                Float32MultiArray, f"/sapience/{topic}", partial(self._on_output, name), 10
            )
        self._clients = {
            name: self.node.create_client(SetBool, f"/sapience/{name}") for name in ("arm", "emergency_stop")
        }
        self.launch()

    def launch(self) -> None:
        """Start a launcher."""
        self.set_writable(writable=True)
        command = [sys.executable, __file__, str(self.out), json.dumps(self.groups)]
        self.launcher = subprocess.Popen(command)

    def close(self) -> None:
        """End the run in order."""
        self.set_writable(writable=True)
        self.launcher.send_signal(signal.SIGINT)
        self.launcher.wait(2 * EXIT_PATIENCE_S)

    def pids(self) -> dict[str, int]:
        """Return each node's process."""
        return dict(json.loads((self.out / "pids.json").read_text()))

    def set_writable(self, *, writable: bool) -> None:
        """Let the run's folder take new files, or not."""
        for path in (self.folder.path, *self.folder.path.glob("*")):
            if path.is_dir():
                path.chmod(0o755 if writable else 0o555)

    def _on_command(self, twist: Twist) -> None:
        self.commands.append((time.monotonic(), bool(twist.linear.x or twist.angular.z)))

    def _on_output(self, name: str, message: Float32MultiArray) -> None:
        self.heard_s[name] = time.monotonic()
        if name == "reflex":
            source = message.data[message.layout.data_offset]
            self.decisions.append((time.monotonic(), source == Source.DELIBERATE))

    def listen(self, seconds: float, until: Callable[[], Any] = bool) -> bool:
        """Listen for a time or until something happens, and return whether it did."""
        deadline = time.monotonic() + seconds
        while not (happened := bool(until())) and time.monotonic() < deadline:
            self.executor.spin_once(0.02)
        return happened

    def wait(self, until: Callable[[], Any]) -> None:
        """Listen until something that must happen has."""
        if not self.listen(PATIENCE_S, until):
            raise TimeoutError("the graph did not recover")

    def wait_for_all(self) -> None:
        """Listen until every node has been heard from anew."""
        start_s = time.monotonic()
        self.wait(lambda: min(self.heard_s.values()) > start_s)

    def call(self, service: str, *, data: bool) -> None:
        """Call a service until it answers. A request to a node that has just been respawned may be lost."""
        request = SetBool.Request(data=data)
        self.wait(lambda: self.listen(RETRY_S, self._clients[service].call_async(request).done))


def launch(out: Path, groups: list[list[str]]) -> None:
    """Keep the arena's graph alive until Ctrl-C, with a checkpoint every second."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)  # so that root's nodes obey chmod too
    options = Options(robot="arena", out=str(out / "run"), armed=True, checkpoint_s=1)
    told: dict[str, int] = {}
    graph = Graph(groups, options, log_level="error")
    with contextlib.suppress(KeyboardInterrupt, SapienceError), graph:
        while graph.running():
            pids = {name: process.pid for group, process in graph.processes.items() for name in group}
            if pids != told:
                with replacing(out / "pids.json") as file:
                    file.write(json.dumps(told := pids).encode())
            time.sleep(0.05)


if __name__ == "__main__":
    launch(Path(sys.argv[1]), json.loads(sys.argv[2]))
