"""Rates, latency and missed ticks of the arena as it learns in real time: `python -m benchmarks.realtime`.

Latency runs from the stamp that `senses` gives a tick to the arrival of `/cmd_vel` at this listener. A tick
is missed if it never began, if its command took longer than a tick, or if that was a stop for want of a bid.
"""

from __future__ import annotations

import argparse
import gc
import os
import re
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray

from benchmarks.frozen import cpu_s
from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import find_robot, load_robot
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.signals import Executed, MotorCommand, Observation, Source
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.nodes import wire
from sapience_ros.nodes.executor import Executor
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
    "reflex": "executed",
}

Heard = dict[str, list[tuple[float, Any]]]  # each topic's messages, and when they came


def listen(options: Options, groups: list[list[str]], ticks: int) -> tuple[Heard, float]:
    """Run a graph. Return what it published, and the CPU time a tick of all but the simulator."""
    heard: Heard = defaultdict(list)

    def note(topic: str, message: Any) -> None:
        heard[topic].append((time.time(), message))

    gc.disable()  # a collection here would count as latency
    rclpy.init()
    executor = Executor()
    executor.add_node(node := Node("benchmark"))
    node.create_subscription(Twist, "/cmd_vel", partial(note, "cmd_vel"), 10, raw=True)
    for topic in ("observation", *OUTPUTS.values()):
        node.create_subscription(Float32MultiArray, f"/sapience/{topic}", partial(note, topic), 10)
    with Graph(groups, options) as graph:

        def cpu_s_after(count: int) -> float:
            while graph.running() and len(heard["observation"]) < count:
                executor.spin_once(0.1)
            return sum(cpu_s(each.pid) for group, each in graph.processes.items() if "simulator" not in group)

        before_s = cpu_s_after(SETTLING_TICKS)
        return heard, (cpu_s_after(ticks) - before_s) / (ticks - SETTLING_TICKS)


def describe(robot: Robot, heard: Heard) -> None:
    """Print the rates, the latency and the ticks that were missed."""
    sizes = Anatomy(robot.shape(), robot.brain, 0).sizes
    seen = [wire.decode(message, Observation, sizes) for _, message in heard["observation"]]
    ticks = [(signal, header) for signal, header in seen[SETTLING_TICKS:-1] if header]
    stamps = np.array([header.stamp_s for _, header in ticks])
    for name, topic in OUTPUTS.items():
        within = [when for when, _ in heard[topic] if stamps[0] < when < stamps[-1]]
        print(f"{name}: {(len(within) - 1) / (within[-1] - within[0]):.3f} Hz")
    commands = np.array([*(when for when, _ in heard["cmd_vel"]), time.time()])
    latencies = 1000 * (commands[np.searchsorted(commands, stamps)] - stamps)
    print(
        f"tick to command over {len(stamps)} ticks: median {np.median(latencies):.1f} ms, "
        f"p99 {np.percentile(latencies, 99):.1f} ms, worst {latencies.max():.1f} ms"
    )
    executed = [wire.decode(message, Executed, sizes)[0] for _, message in heard["executed"]]
    stops = {signal.tick for signal in executed if signal.source == Source.STOP}
    unbid = [signal.tick in stops and not (signal.ends_episode or signal.fault) for signal, _ in ticks]
    skipped = max(round((stamps[-1] - stamps[0]) * robot.rate_hz) + 1 - len(stamps), 0)
    missed = skipped + np.count_nonzero((latencies > 1000 / robot.rate_hz) | unbid)
    bids = [wire.decode(message, MotorCommand, sizes)[0] for _, message in heard["deliberate"]]
    stale = sum(bid.stale for bid in bids[SETTLING_TICKS:])
    print(f"missed ticks: {missed}; bids that were built on late input: {stale}")


def main() -> None:
    """Run the graph, and print what a listener measures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=1000)
    parser.add_argument("--rate-hz", type=float, default=10)
    parser.add_argument("--together", action="store_true", help="the regions in one process, as in `run`")
    given = parser.parse_args()
    together = [["senses", *Options().regions()], ["reflex"], ["simulator"]]
    warm_up()
    os.environ.update(private_environment())
    with tempfile.TemporaryDirectory() as out:
        text = re.sub(r"rate_hz: \d+", f"rate_hz: {given.rate_hz}", find_robot("arena").read_text())
        (path := Path(out, "robot.yaml")).write_text(text)
        options = Options(robot=str(path), out=out, armed=True)
        heard, tick_s = listen(
            options, together if given.together else [[name] for name in NODES], given.ticks
        )
        describe(load_robot(path), heard)
    print(f"CPU time a tick: {1000 * tick_s:.1f} ms; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
