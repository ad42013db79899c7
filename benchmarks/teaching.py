"""Learning from a demonstrator, and without teleports: `python -m benchmarks.teaching`."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from types import SimpleNamespace as Record
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from sapience_ros import Brain
from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot
from sapience_ros.body.simulator import Simulator
from sapience_ros.brain.signals import Executed, Observation
from sapience_ros.cli.evaluation import attempt
from sapience_ros.experiments.trial import FIRST_SEED
from sapience_ros.worlds.bags import Bag, BagTask
from sapience_ros.worlds.competence import competent
from sapience_ros.worlds.drivers import DriverTask, demonstrator
from sapience_ros.worlds.tasks import RobotTask

DEMONSTRATION_TICKS = 1800
CAP_TICKS = 20_000
TYPES = get_typestore(Stores.LATEST)


def _message(kind: str, record: Any) -> Any:
    """Return a rosbags message with a record's fields, and zeros in the rest."""
    values: dict[str, Any] = {}
    description: Any
    for name, (node, description) in TYPES.fielddefs[kind][1]:
        given = getattr(record, name, None)
        if node == Nodetype.NAME:
            values[name] = _message(description, given or Record())
        elif node == Nodetype.BASE:
            values[name] = given or ("" if description[0] == "string" else 0)
        else:
            values[name] = np.zeros(description[1], description[0][1][0]) if given is None else given
    return TYPES.types[kind](**values)


def record_bag(
    path: Path,
    robot: Robot,
    ticks: int,
    seed: int,
    storage: StoragePlugin,
    *,
    commands: bool = True,
) -> list[tuple[Observation, Executed]]:
    """Record the scripted demonstrator in a bag, and return what was seen and done on each tick."""
    task, log = DriverTask(demonstrator, robot, seed + 10**6), []
    kinds = robot.subscriptions() | ({robot.motors.topic: robot.motors.message_type()} if commands else {})
    with Writer(path, version=9, storage_plugin=storage) as writer:
        connections = {
            topic: writer.add_connection(f"/{topic}", kind, typestore=TYPES) for topic, kind in kinds.items()
        }
        for tick in range(ticks):
            log.append(task.tick())
            records = task.simulation.readings | {robot.motors.topic: task.simulation.reflex.message()}
            for topic, kind in kinds.items():
                time_s = (tick + 0.1 * (topic == robot.motors.topic)) / robot.rate_hz
                writer.write(
                    connections[topic],
                    round(time_s * 1e9),
                    TYPES.serialize_cdr(_message(kind, records[topic]), kind),
                )
    return log


def teach_from_a_bag(brain: Brain, robot: Robot, seed: int) -> None:
    """Record the demonstrator, and play the bag to a brain."""
    with tempfile.TemporaryDirectory() as folder:
        record_bag(Path(folder, "bag"), robot, DEMONSTRATION_TICKS, seed, StoragePlugin.MCAP)
        bag = Bag(Path(folder, "bag"), robot, "/")
        lesson = BagTask(brain, bag)
        for _ in range(bag.ticks):
            lesson.tick()


def teach_live(brain: Brain, robot: Robot, seed: int) -> None:
    """Let the demonstrator override a running brain by teleop."""
    lesson = RobotTask(brain, robot, seed)
    reflex = lesson.simulation.reflex
    for tick in range(DEMONSTRATION_TICKS):
        reflex.teleop(reflex.scale.command(demonstrator(lesson.simulation)), tick / robot.rate_hz)
        lesson.tick()


def taught(teach: Callable[[Brain, Robot, int], None], seed: int, runs: int = 2) -> list[int]:
    """Return the goals reached in each run of 20 attempts after a lesson, with learning going on."""
    robot = load_robot("arena")
    teach(brain := Brain(robot.shape(), seed=seed), robot, seed)
    task = RobotTask(brain, robot, seed)
    return [sum(attempt(task).outcome > 0 for _ in range(20)) for _ in range(runs)]


def ticks_to_competence(seed: int, *, teleport: bool) -> int:
    """Return the ticks, recoveries included, until 18 of the last 20 goals are reached."""
    robot = load_robot("arena").model_copy(update={"simulator": Simulator(world="arena", teleport=teleport)})
    task, scores = RobotTask(Brain(robot.shape(), seed=seed), robot, seed), list[float]()
    while not competent(scores, None) and task.brain.ticks < CAP_TICKS:
        scores.append(attempt(task).outcome > 0)
    return task.brain.ticks


def main() -> None:
    """Print the figures."""
    for teleport in (True, False):
        ticks = [ticks_to_competence(seed, teleport=teleport) for seed in range(FIRST_SEED, FIRST_SEED + 10)]
        print(f"teleport {teleport}: median {median(ticks):.0f} ticks of {ticks}", flush=True)
    for teach in (teach_from_a_bag, teach_live):
        print(teach.__name__, [taught(teach, seed) for seed in range(FIRST_SEED, FIRST_SEED + 5)], flush=True)


if __name__ == "__main__":
    main()
