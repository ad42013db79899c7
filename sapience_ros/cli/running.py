"""Running the graph of ROS 2 nodes from the command line."""

from __future__ import annotations

import importlib.util
import os
import sys
import threading
import time
from collections.abc import Sequence

from sapience_ros.body.names import NAMESPACE, checked_namespace, robot_topic
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.cli.interrupts import noting_signals
from sapience_ros.cli.progress import progress
from sapience_ros.cli.summary import recent
from sapience_ros.nodes.claim import locked
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.isolation import private_environment
from sapience_ros.nodes.options import Options
from sapience_ros.nodes.thrift import hold_only_written_memory
from sapience_ros.runs.acting import begin_journal
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.journal import ATTEMPTS, read_journal

POLL_S = 0.25
TAIL_BYTES = 1000  # holds a whole row


def require_ros() -> None:
    """Raise unless ROS 2 can be imported."""
    if importlib.util.find_spec("rclpy") is None:
        raise SapienceError("this needs ROS 2: source its setup.bash, or run `make setup` for the wheels")


def run_graph(
    groups: Sequence[Sequence[str]],
    options: Options,
    namespace: str = NAMESPACE,
    *,
    sim_time: bool = False,
) -> bool:
    """Run a graph with a progress bar. Return False if the user interrupted it."""
    require_ros()
    robot, folder = load_robot(options.robot), RunFolder(options.out, frozen=options.frozen)
    if any("simulator" in group for group in groups):
        from sapience_ros.worlds.simulation import build_world, world_class

        world_class(robot, gazebo=options.gazebo != "off")
        build_world(robot, options.seed).readings()
        os.environ.update(private_environment())
        print(
            f"The simulation is on this machine only, in ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']}.",
            file=sys.stderr,
        )
    if options.frozen:
        hold_only_written_memory()
    names = robot_topic(namespace, robot.motors.topic), checked_namespace(namespace)
    # Refuse here, in one line, what the nodes would refuse.
    with locked(names, "reflex"), locked(names, "senses"), folder.claimed():
        first = folder.begin(
            options.robot, new_manifest(robot, options.seed), options.checkpoint
        ).manifest.ticks
        if options.frozen:
            begin_journal(folder.journal, first)
    if options.region_nodes():  # or on a first start each of them would compile the same kernels
        warm_up()
    log_level = "warn" if options.lockstep else "info"
    graph = Graph(
        groups, options, namespace, log_level, sim_time=sim_time, fork=threading.active_count() == 1
    )
    title = "frozen" if options.frozen else "learning"
    with noting_signals() as interrupts, graph, progress(title, options.ticks or None, "tick") as bar:
        while not interrupts and graph.running():
            time.sleep(POLL_S)
            blocks = read_journal(folder.journal, "observation", last_bytes=TAIL_BYTES)
            if blocks and blocks[-1]["tick"] > first + bar.n:
                bar.set_postfix_str(
                    recent(read_journal(folder.journal, ATTEMPTS, last_bytes=10_000)), refresh=False
                )
                bar.update(int(blocks[-1]["tick"]) - first - bar.n)
    if not options.frozen and folder.ticks() == first and not interrupts:
        raise SapienceError(f"the run ended without saving anything in {folder.path}")
    return not interrupts
