"""What a frozen arena robot costs: `python -m benchmarks.frozen DIR`, with DIR a trained run of `arena`.

The simulator stands for the robot, so it is running before the start and is not counted. Everything that
`sapience run --frozen` starts is, and so is that command itself.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node

from sapience_ros.nodes.graph import ros_arguments
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.options import Options

SETTLING_S, PATIENCE_S = 5.0, 120.0


def cpu_s(pid: int) -> float:
    """Return the CPU time of all of a process's threads."""
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def memory_mb(pid: int) -> dict[str, int]:
    """Return a process's memory: resident, at its peak, its own alone, and with its share of libraries."""
    text = Path(f"/proc/{pid}/status").read_text() + Path(f"/proc/{pid}/smaps_rollup").read_text()
    kilobytes = dict(re.findall(r"(\w+):\s+(\d+) kB", text))
    names = {"rss_mb": "Rss", "peak_rss_mb": "VmHWM", "anonymous_mb": "Anonymous", "pss_mb": "Pss"}
    return {name: round(int(kilobytes[key]) / 1024) for name, key in names.items()}


def alone_mb(pids: Iterable[int]) -> int:
    """Return the memory of some processes together, as if no other one shared their libraries."""
    written, files = 0, Counter[tuple[str, ...]]()
    for pid in pids:
        written += int(re.findall(r"Pss_Anon:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[0])
        mappings = r"^\S+ \S+ (\w+) \S+ ([1-9]\d*) .*?^Rss:\s+(\d+).*?^Anonymous:\s+(\d+)"
        found = re.findall(mappings, Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE | re.DOTALL)
        files |= Counter({(offset, inode): int(rss) - int(own) for offset, inode, rss, own in found})
    return round((written + files.total()) / 1024)


def wait_for(node: Node, kind: type, topic: str) -> None:
    """Return as soon as a message comes."""
    heard: list[bytes] = []
    subscription, deadline = (
        node.create_subscription(kind, topic, heard.append, 1),
        time.monotonic() + PATIENCE_S,
    )
    while not heard:
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came on {topic}")
        rclpy.spin_once(node, timeout_sec=0.1)
    node.destroy_subscription(subscription)


def measure(node: Node, folder: Path, seconds: float) -> None:
    """Start the robot's brain, and print its costs."""
    arguments = ["run", "arena", "--frozen", "--armed", "--out", str(folder)]
    start_s = time.monotonic()
    launcher = subprocess.Popen(
        [sys.executable, "-m", "sapience_ros.cli.main", *arguments], stdout=sys.stderr
    )
    try:
        wait_for(node, Twist, "/cmd_vel")
        first_s = time.monotonic() - start_s
        children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
        pids = dict(zip(("command", "senses", "reflex"), (launcher.pid, *map(int, children)), strict=True))
        starting_s = {name: cpu_s(pid) for name, pid in pids.items()}
        time.sleep(SETTLING_S)
        before_s = {name: cpu_s(pid) for name, pid in pids.items()}
        time.sleep(seconds)
        for name, pid in pids.items():
            percent = round(100 * (cpu_s(pid) - before_s[name]) / seconds, 1)
            costs = {"cpu_percent": percent, "start_cpu_s": round(starting_s[name], 1), **memory_mb(pid)}
            print(json.dumps({"process": name, **costs}))
        whole = {"alone_mb": alone_mb(pids.values()), "first_command_s": round(first_s, 1)}
        print(json.dumps(whole | {"load": round(os.getloadavg()[0], 1)}))
    finally:
        launcher.terminate()
        launcher.wait()


def main() -> None:
    """Start the simulator, and measure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=30)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(private_environment(), ROS_HOME=scratch)
        rclpy.init()
        arguments = ros_arguments(Options(robot="arena", out=scratch))
        simulator = subprocess.Popen(
            [sys.executable, "-m", "sapience_ros.nodes.main", "simulator", *arguments]
        )
        try:
            wait_for(node := Node("benchmark"), Odometry, "/odom")
            measure(node, given.folder, given.seconds)
        finally:
            simulator.terminate()
            simulator.wait()


if __name__ == "__main__":
    main()
