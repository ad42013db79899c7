"""Kill or freeze random processes of a running graph: `python -m benchmarks.faults`.

The simulated base keeps its last command, so it stops only if it is told to.
Checkpoints are written every second, so that many faults land during a save.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import random
import signal
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rclpy
from geometry_msgs.msg import Twist
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray
from tqdm import trange

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.serial_decision import SerialDecision
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.brain.wiring import REGIONS, written_by
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.options import NODES, Options
from sapience_ros.runs.folder import RunFolder

FREEZE_S = 1.0
VITAL = ("senses", "reflex", "belief_network", "serial_decision")  # the robot drives on without the rest
PATIENCE_S = 60.0
OUTPUTS = {
    "senses": "observation",
    "reflex": "executed",
    **{name: written_by(name)[0] for name in REGIONS},
}


@dataclass
class Result:
    """What a fault run saw."""

    runaways: int = 0  # faults of a vital node that the base drove right through
    slowest_stop_s: float = 0.0
    longest_unattended_s: float = 0.0
    slowest_rejoin_s: float = 0.0
    during_saves: int = 0
    checkpoints_read: int = 0
    unreadable_checkpoints: int = 0
    learned_ticks: list[int] = field(default_factory=list)


class Witness:
    """Listens to the base's commands and to each node's output."""

    def __init__(self, graph: Graph, context: Any, result: Result) -> None:
        self.graph, self.result = graph, result
        self.node, self.executor = (
            Node("witness", context=context),
            SingleThreadedExecutor(context=context),
        )
        self.executor.add_node(self.node)
        self.moving_since_s: float | None = None
        self.stopped_s: list[float] = []
        self.heard_s = dict.fromkeys(OUTPUTS, 0.0)
        self.node.create_subscription(Twist, "/cmd_vel", self._on_command, 10)
        for name, topic in OUTPUTS.items():
            self.node.create_subscription(
                Float32MultiArray, f"/sapience/{topic}", self._noter(name), 1, raw=True
            )

    def _noter(self, name: str) -> Callable[[Any], None]:
        return lambda _: self.heard_s.update({name: time.monotonic()})

    def _on_command(self, twist: Twist) -> None:
        self.result.longest_unattended_s = max(self.result.longest_unattended_s, self.unattended_s())
        self.moving_since_s = time.monotonic() if twist.linear.x or twist.angular.z else None
        if self.moving_since_s is None:
            self.stopped_s.append(time.monotonic())

    def unattended_s(self) -> float:
        """Return how long the base has been moving on one command."""
        return time.monotonic() - self.moving_since_s if self.moving_since_s else 0.0

    def wait(self, seconds: float, until: Callable[[], Any] | None = None) -> None:
        """Listen and respawn for a time, or until something that must happen within it has."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.graph.running()
            self.executor.spin_once(0.005)
            if until and until():
                return
        if until:
            raise TimeoutError("the graph did not recover")

    def wait_for_all(self) -> None:
        """Listen until every node has been heard from anew, and the robot is moving."""
        start = time.monotonic()
        self.wait(PATIENCE_S, lambda: min(self.heard_s.values()) > start and self.moving_since_s)


def _check_checkpoint(folder: RunFolder, result: Result) -> None:
    try:
        region = Brain.from_checkpoint(folder.latest()).regions["serial_decision"]
    except SapienceError:
        result.unreadable_checkpoints += 1
    else:
        assert isinstance(region, SerialDecision)
        result.checkpoints_read += 1
        result.learned_ticks.append(region.exploration.age)


def fault_run(faults: int, seed: int, out: Path) -> Result:
    """Run the arena in real time, and strike it so many times."""
    chance, result, folder = random.Random(seed), Result(), RunFolder(out)
    warm_up()
    os.environ.update(private_environment())
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    options = Options(robot="arena", out=str(out), armed=True, checkpoint_s=1)
    with contextlib.ExitStack() as stack:
        stack.callback(rclpy.shutdown, context=context)
        graph = stack.enter_context(Graph([[name] for name in NODES], options, log_level="error"))
        witness, checker = (
            Witness(graph, context, result),
            stack.enter_context(ThreadPoolExecutor(1)),
        )
        witness.wait(PATIENCE_S, folder.checkpoints)
        for _ in trange(faults, unit="fault"):
            witness.wait_for_all()
            witness.wait(chance.random() / 2)
            name = chance.choice(list(OUTPUTS))
            result.during_saves += any(folder.parts.glob("*")) or any(out.glob("checkpoints/.*"))
            process, struck_s = graph.processes[name,], time.monotonic()
            process.send_signal(chance.choice([signal.SIGKILL, signal.SIGSTOP]))
            witness.stopped_s = [] if witness.moving_since_s else [struck_s]
            witness.wait(FREEZE_S)
            if name in VITAL:
                result.runaways += not witness.stopped_s
                stop_s = min(witness.stopped_s, default=struck_s + FREEZE_S) - struck_s
                result.slowest_stop_s = max(result.slowest_stop_s, stop_s)
            process.send_signal(signal.SIGCONT)
            witness.wait_for_all()
            result.slowest_rejoin_s = max(result.slowest_rejoin_s, time.monotonic() - struck_s)
            witness.wait(PATIENCE_S, checker.submit(_check_checkpoint, folder, result).done)
    _check_checkpoint(folder, result)
    return result


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    with tempfile.TemporaryDirectory() as out:
        result = fault_run(parser.parse_args().faults, 0, Path(out))
    result.learned_ticks = [result.learned_ticks[0], result.learned_ticks[-1]]
    print(result)


if __name__ == "__main__":
    main()
