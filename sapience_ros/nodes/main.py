"""Running nodes in this process: `python -m sapience_ros.nodes.main NODE... --ros-args -p robot:=ROBOT`."""

from __future__ import annotations

import contextlib
import itertools
import os
import pkgutil
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial

import rclpy
from rclpy.signals import SignalHandlerOptions

from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.learning.network import on_one_core
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.executor import Executor
from sapience_ros.nodes.options import LAUNCHER, NODES, REFUSED
from sapience_ros.nodes.post import POST
from sapience_ros.nodes.thrift import settle
from sapience_ros.nodes.transport import profile_variable, refuse_shared_memory, without_shared_memory

WAKE_S = 0.05
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def node_maker(name: str) -> Callable[[], SapienceNode]:
    """Import only this node, since each library costs every process that loads it."""
    if name in REGIONS:
        return partial(pkgutil.resolve_name("sapience_ros.nodes.region_node:RegionNode"), name)
    return partial(pkgutil.resolve_name(f"sapience_ros.nodes.{name}_node:{name.title()}Node"))


def run_nodes(names: Sequence[str], ros_arguments: Sequence[str]) -> None:
    """Spin some nodes until they finish. Any number of signals, or the parent's death, end them in order."""
    launcher = os.environ.get(LAUNCHER, str(os.getppid()))
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: signals.append(number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    if (stoppers := {"senses", "reflex"}) <= set(names):
        raise SapienceError("senses and reflex watch each other, so each needs a process of its own")
    if REGIONS.keys() & set(names):
        warm_up()
    middleware = rclpy.get_rmw_implementation_identifier()
    os.environ.update(without_shared_memory(os.environ, middleware, profile_variable()))
    rclpy.init(args=list(ros_arguments), signal_handler_options=SignalHandlerOptions.NO)
    with contextlib.ExitStack() as stack:
        stack.enter_context(on_one_core())
        stack.callback(rclpy.shutdown)
        executor, nodes = Executor(), []
        stack.callback(executor.shutdown)
        for name in names:
            nodes.append(node := node_maker(name)())
            stack.callback(node.destroy_node)
            stack.callback(node.close)
            executor.add_node(node)
        if stoppers & set(names) and not nodes[0].options.lockstep:
            refuse_shared_memory()
        settle()
        leaving = False
        while not all(node.finished() for node in nodes):
            orphaned = str(os.getppid()) != launcher
            if not leaving and (signals or orphaned or any(n.refusal or n.finished() for n in nodes)):
                leaving = True
                for node in nodes:
                    node.leave()
                if orphaned:
                    nodes[0].get_logger().warning("ending, since the process that started this one has died")
            executor.spin_once(WAKE_S)
            POST.deliver()
    for node in nodes:
        if node.refusal:
            raise SapienceError(node.refusal)


def main(*names: str) -> None:
    """Run the nodes that are named here or on the command line."""
    names += tuple(itertools.takewhile(NODES.__contains__, sys.argv[1:]))
    try:
        run_nodes(names, sys.argv)
    except (SapienceError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(REFUSED)
    finally:  # Python drops its own handlers as it exits, and a late signal would then kill it
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    main()
