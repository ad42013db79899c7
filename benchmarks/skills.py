"""Whether a learned skill survives a move: `python -m benchmarks.skills`.

The moves are into an ONNX file, into a body with one more sensor, and into a heavier body with a delay. Each
run gets one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import itertools
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import mujoco
import numpy as np

from benchmarks import robots
from benchmarks.records import add_result, markdown, results
from examples.exported_habit import Habit
from sapience_ros import Brain
from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.checkpoint.transplant import Transplant
from sapience_ros.brain.signals import MotorCommand, Source
from sapience_ros.experiments import cerebellum
from sapience_ros.experiments.trial import FIRST_SEED
from sapience_ros.runs.export import export_onnx
from sapience_ros.runs.folder import new_manifest
from sapience_ros.runs.matching import Edit
from sapience_ros.worlds.simulation import Simulation, build_world
from sapience_ros.worlds.tasks import RobotTask

Row = dict[str, Any]

ATTEMPTS = 20
HEAVIER, FRICTION, DELAY_S = 1.2, 0.6, 0.05


def exported(brain: Brain, robot: Robot, seed: int, folder: Path) -> Row:
    """Return the exported habit's mean reward, over that of the whole brain, frozen."""
    export_onnx(brain, folder / "habit.onnx")
    habit, rewards = Habit(str(folder / "habit.onnx")), []
    simulation = Simulation(robot, brain.sizes, build_world(robot, seed, fresh=True))
    for _ in range(cerebellum.JUDGED):
        if (seen := simulation.observe()).gap:
            habit.restart()
        habit(seen.sensors)
        simulation.act(seen, {Source.HABIT: MotorCommand(brain.sizes, active=True, levels=habit.levels[0])})
        rewards.append(seen.reward)
    return {"exported": round(fmean(rewards) / cerebellum.frozen(brain, robot, seed)[0], 3)}


def _successes(brain: Brain, robot: Robot, seed: int) -> int:
    attempts = robots.attempts(RobotTask(brain, robot, seed, fresh=True), 10**6)
    return sum(attempt.outcome > 0 for attempt in itertools.islice(attempts, ATTEMPTS))


def with_odometry(brain: Brain, robot: Robot, seed: int) -> Row:
    """Return the next attempts' successes, as the brain learns on with and without a new sensor."""
    document = robot.model_dump(by_alias=True)
    document["sensors"] = {"odom": {"type": "odometry", "topic": "odom"}} | document["sensors"]
    richer = Robot.model_validate(document)
    moved = Transplant(brain, new_manifest(richer, seed), Edit(robot, richer).origins()).run()
    return {
        "successes": _successes(Brain.from_checkpoint(brain.checkpoint()), robot, seed),
        "with a new sensor": _successes(moved, richer, seed),
    }


def _ticks_to_walk(brain: Brain, robot: Robot, seed: int) -> int | None:
    job = robots.JOBS["quadruped"]
    attempts = robots.attempts(RobotTask(brain, robot, seed), job.ticks)
    return next((attempt.tick for attempt in attempts if robots.is_competent(job, [attempt])), None)


def in_another_body(robot: Robot, seed: int, folder: Path) -> Row:
    """Return the ticks until a quadruped first walks, and then until it does with more mass and a delay."""
    assert robot.simulator
    model = mujoco.MjSpec.from_file(robot.simulator.model)
    for geom in model.geoms:
        geom.mass, geom.friction = HEAVIER * geom.mass, np.append(FRICTION, geom.friction[1:])
    (path := folder / "heavier.xml").write_text(model.to_xml())
    document = robot.model_dump(by_alias=True)
    document["simulator"] |= {"model": str(path), "commands": {"delay_s": DELAY_S}}
    first = _ticks_to_walk(brain := Brain(robot.shape(), seed=seed), robot, seed)
    return {
        "ticks to walk": first,
        "in another body": _ticks_to_walk(brain, Robot.model_validate(document), seed),
    }


def measure(name: str, seed: int, brain: Brain | None = None) -> Row:
    """Practise, unless given a practised brain, and try each move that suits the robot."""
    robot = load_robot(name)
    if not brain:
        brain = Brain.from_checkpoint(Checkpoint(new_manifest(robot, seed), {}))
        cerebellum.ticks(brain, robot, seed, cerebellum.PRACTICE)
    with tempfile.TemporaryDirectory() as folder:
        row = {"task": name, "seed": seed} | exported(brain, robot, seed, Path(folder))
        if name == "quadruped":
            row |= in_another_body(robot, seed, Path(folder))
    return row | (with_odometry(brain, robot, seed) if name == "arena" else {})


def table() -> str:
    """Return the results so far as a Markdown table, with each seed's figure."""
    columns = {
        "Reward kept once exported": "exported",
        "Successes in 20": "successes",
        "with odometry added": "with a new sensor",
        "Ticks to walk": "ticks to walk",
        "and in another body": "in another body",
    }
    rows = []
    for name in cerebellum.WEAK_MOTORS:
        runs = results("skills", task=name)
        cells = (" ".join(str(run[key]) for run in runs if key in run) for key in columns.values())
        rows.append((f"`{name}`", *cells))
    return markdown(("Robot", *columns), rows)


def main() -> None:
    """Do the runs that are missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    for seed, name in itertools.product(seeds, cerebellum.WEAK_MOTORS):
        if not results("skills", task=name, seed=seed):
            add_result("skills", measure(name, seed))
    print(table())


if __name__ == "__main__":
    main()
