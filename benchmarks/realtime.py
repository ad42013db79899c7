"""Rates and latency of the arena in real time, one process a node: `python -m benchmarks.realtime`.

Latency runs from the stamp that `senses` gives a tick to the arrival of `/cmd_vel` at this listener.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray

from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.signals import Observation
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.nodes import wire
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.options import NODES, Options

SETTLING_TICKS = 20
OUTPUTS = {
    "belief_network": "deliberate",
    "sequential_memory": "history",
    "working_memory": "cells",
    "parallel_decision": "habit",
    "serial_decision": "choice",
}


def main() -> None:
    """Run the graph, and print what a listener measures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=1000)
    ticks = parser.parse_args().ticks
    robot = load_robot("arena")
    sizes = Anatomy(robot.shape(), robot.brain, 0).sizes
    warm_up()
    os.environ.update(private_environment())
    rclpy.init()
    node = Node("benchmark")
    arrivals: dict[str, list[float]] = defaultdict(list)
    observations: list[Any] = []

    def note(name: str, _: Any) -> None:
        arrivals[name].append(time.time())

    for region, topic in OUTPUTS.items():
        node.create_subscription(Float32MultiArray, f"/sapience/{topic}", partial(note, region), 10, raw=True)
    node.create_subscription(Twist, "/cmd_vel", partial(note, "reflex"), 10, raw=True)
    node.create_subscription(Float32MultiArray, "/sapience/observation", lambda m: observations.append(m), 10)
    with (
        tempfile.TemporaryDirectory() as out,
        Graph([[name] for name in NODES], Options(robot="arena", out=out, armed=True, ticks=ticks)) as graph,
    ):
        while graph.running() and len(observations) < ticks:
            rclpy.spin_once(node, timeout_sec=0.1)

    headers = [wire.decode(message, Observation, sizes)[1] for message in observations]
    stamps = np.array([header.stamp_s for header in headers if header])[SETTLING_TICKS:-1]
    for name, times in arrivals.items():
        within = [when for when in times if stamps[0] < when < stamps[-1]]
        print(f"{name}: {(len(within) - 1) / (within[-1] - within[0]):.3f} Hz")
    commands = np.array(arrivals["reflex"])
    latencies = 1000 * (commands[np.searchsorted(commands, stamps)] - stamps)
    print(
        f"tick to command over {len(stamps)} ticks: median {np.median(latencies):.1f} ms, "
        f"p99 {np.percentile(latencies, 99):.1f} ms, worst {latencies.max():.1f} ms"
    )


if __name__ == "__main__":
    main()
