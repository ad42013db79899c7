"""A brain across a bad link: `python -m benchmarks.network`, as root.

The robot and the workstation are two network namespaces with nothing but this process between them. It
carries each IP packet 50 ms late, and loses one in twenty, each way. Each side has a folder of its own.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import select
import shutil
import struct
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool, Float32MultiArray

from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.body.simulator import LinkSettings
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.signals import Choice, Observation
from sapience_ros.cli.evaluation import attempt
from sapience_ros.experiments.trial import FIRST_SEED
from sapience_ros.nodes import wire
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds.links import Link
from sapience_ros.worlds.tasks import RobotTask

TRAINING_TICKS, LINKED_S, CUT_S, PATIENCE_S = 8000, 300, 60, 90
ONE_WAY = LinkSettings(delay_s=0.05, loss=0.05)
_NEW_NETWORK, _TUNSETIFF, _TUN_WITHOUT_HEADER = 0x40000000, 0x400454CA, 0x1001


def new_machine(address: str) -> int:
    """Move this thread, and so the processes that it starts, to a new network. Return its cable's end."""
    if ctypes.CDLL(None).unshare(_NEW_NETWORK):
        raise PermissionError("making a network namespace needs root")
    cable = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(cable, _TUNSETIFF, struct.pack("16sH22x", b"cable", _TUN_WITHOUT_HEADER))
    for command in (
        "link set lo up",
        f"address add {address}/24 dev cable",
        "link set cable up",
        "route add default dev cable",
    ):
        subprocess.run(["ip", *command.split()], check=True)
    return cable


class Cable:
    """Joins two machines."""

    def __init__(self, ends: tuple[int, int]) -> None:
        random = np.random.default_rng(0)
        self.links = {end: Link[bytes](ONE_WAY, random) for end in ends}
        self.other = dict(zip(ends, ends[::-1], strict=True))
        self.sent_bytes = dict.fromkeys(ends, 0)

    def carry(self, seconds: float, *, cut: bool = False) -> None:
        """Carry packets for a time, or drop them all."""
        end_s = time.monotonic() + seconds
        while (now_s := time.monotonic()) < end_s:
            for end in select.select(list(self.links), [], [], 0.002)[0]:
                self.sent_bytes[end] += len(packet := os.read(end, 65536))
                if not cut:
                    self.links[end].send(packet, now_s)
            for end, link in self.links.items():
                for _, packet in link.arrivals(now_s):
                    os.write(self.other[end], packet)


def trained(folder: RunFolder) -> float:
    """Save a trained brain, and return its share of goals in one process, with learning going on."""
    robot = load_robot("arena")
    task = RobotTask(brain := Brain(robot.shape(), seed=FIRST_SEED), robot, FIRST_SEED)
    while brain.ticks < TRAINING_TICKS:
        task.tick()
    with folder.claimed():
        folder.save(brain.checkpoint())
    return float(np.mean([attempt(task).outcome > 0 for _ in range(50)]))


class Witness:
    """Listens on the robot for attempts, contacts, and dopamine from the workstation."""

    def __init__(self) -> None:
        robot = load_robot("arena")
        self.sizes = Anatomy(robot.shape(), robot.brain, 0).sizes
        self.goals: list[bool] = []
        self.contacts, self.taught_s = 0, 0.0
        self.node = Node("witness")
        for topic, kind, callback in (
            ("/bumper", Bool, self._on_bumper),
            ("/sapience/observation", Float32MultiArray, self._on_observation),
            ("/sapience/choice", Float32MultiArray, self._on_choice),
        ):
            self.node.create_subscription(kind, topic, callback, qos_profile_sensor_data)
        threading.Thread(target=rclpy.spin, args=[self.node], daemon=True).start()

    def _on_bumper(self, message: Bool) -> None:
        self.contacts += message.data

    def _on_observation(self, message: Float32MultiArray) -> None:
        if (seen := wire.decode(message, Observation, self.sizes)[0]).ends_episode:
            self.goals.append(seen.outcome > 0)

    def _on_choice(self, message: Float32MultiArray) -> None:
        if wire.decode(message, Choice, self.sizes)[0].dopamine:  # it learns from each step that has any
            self.taught_s = time.monotonic()

    def take(self) -> str:
        """Describe what happened since the last call."""
        news = f"{sum(self.goals)} of {len(self.goals)} goals, {self.contacts} readings of contact"
        self.goals, self.contacts = [], 0
        return news


def measure(cable: Cable, witness: Witness) -> None:
    """Run over the link, cut it, and mend it."""

    def until_learning() -> float:
        start_s = time.monotonic()
        while witness.taught_s < start_s and time.monotonic() < start_s + PATIENCE_S:
            cable.carry(0.1)
        return time.monotonic() - start_s

    until_learning()
    witness.take()
    cable.sent_bytes = dict.fromkeys(cable.sent_bytes, 0)
    cable.carry(LINKED_S)
    up, down = (count / LINKED_S / 1000 for count in cable.sent_bytes.values())
    print(f"over the link: {witness.take()}; {up:.0f} kB/s from the robot, {down:.0f} kB/s to it", flush=True)
    cable.carry(CUT_S, cut=True)
    print(f"through a cut of {CUT_S} s: {witness.take()}", flush=True)
    print(f"learning again after {until_learning():.1f} s", flush=True)


def main() -> None:
    """Print the figures. The robot is simulated, and the workstation has the serial decision maker."""
    with tempfile.TemporaryDirectory() as out:
        robot, workstation = RunFolder(Path(out, "robot")), RunFolder(Path(out, "workstation"))
        print(f"in one process: {trained(robot):.0%} of goals", flush=True)
        shutil.copytree(robot.path, workstation.path)
        here, there = (
            Options(robot="arena", out=str(folder.path), armed=True, remote="serial_decision")
            for folder in (robot, workstation)
        )
        near = new_machine("10.77.0.1")
        os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
        rclpy.init(args=[])
        witness = Witness()
        with Graph([["senses", *here.local_regions()], ["reflex"], ["simulator"]], here, log_level="error"):
            far = new_machine("10.77.0.2")
            with Graph([["serial_decision"]], there, log_level="error"):
                measure(Cable((near, far)), witness)


if __name__ == "__main__":
    main()
