"""The habit on practised robots: how much it drives, what that costs, and when it hands back."""

from __future__ import annotations

import importlib.util
from typing import Any

import numpy as np

from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.signals import Source
from sapience_ros.experiments.trial import Plan, Result, Table, mean, panels
from sapience_ros.worlds.tasks import RobotTask

PRACTICE, JUDGED, WEAKENED, WINDOW = 7000, 1600, 2000, 100
WEAK_MOTORS = {"arena": "angular", "reacher6": "joint1", "quadruped": "lh_hip"}
WEAKNESS = 0.3  # the share of its range that a weak motor keeps


def ticks(brain: Brain, robot: Robot, seed: int, count: int) -> Doubles:
    """Run a robot. Return each window's mean reward, and the habit's share of the ticks that were driven."""
    task, rows = RobotTask(brain, robot, seed, fresh=not brain.learning), []
    for _ in range(count):
        observation, executed = task.tick()
        rows.append((observation.reward, executed.source == Source.HABIT, executed.source >= Source.HABIT))
    reward, habit, driven = np.reshape(rows, (-1, WINDOW, 3)).mean(axis=1).T
    return np.column_stack([reward, habit / driven.clip(1e-9)])


def frozen(brain: Brain, robot: Robot, seed: int, without: str = "") -> Doubles:
    """Return the mean reward and the habit's share, for a frozen copy that may lack a region."""
    twin = Brain.from_checkpoint(brain.checkpoint())
    twin.learning = False
    if without:
        twin.leave_out(without)
    return np.asarray(ticks(twin, robot, seed, JUDGED).mean(axis=0))


def weakened(robot: Robot, motor: str) -> Robot:
    """Return a robot in which the same levels move one motor less."""
    document = robot.model_dump(by_alias=True)
    axis = document["motors"].get("joints", document["motors"])[motor]
    axis["min"], axis["max"] = WEAKNESS * axis["min"], WEAKNESS * axis["max"]
    return Robot.model_validate(document)


def trial(name: str, brain: Brain, seed: int, practice: int = PRACTICE) -> tuple[dict[str, float], Doubles]:
    """Practise, judge, and weaken. Return the figures, and the habit's share in each window of that life."""
    robot = load_robot(name)
    before = ticks(brain, robot, seed, practice)[:, 1]
    deliberate, both, alone = (
        frozen(brain, robot, seed, without) for without in ("parallel_decision", "", "serial_decision")
    )
    after = ticks(
        Brain.from_checkpoint(brain.checkpoint()), weakened(robot, WEAK_MOTORS[name]), seed, WEAKENED
    )
    return {
        "drove, learning": before[-10:].mean(),
        "drove, frozen": both[1],
        "reward kept": both[0] / deliberate[0],
        "reward kept, alone": alone[0] / deliberate[0],
        "least, once weakened": after[:, 1].min(),
        "drove in the end": after[-5:, 1].mean(),
    }, np.append(before, after[:, 1])


def run(plan: Plan) -> Result:
    """Try the arena, an arm and, where MuJoCo is installed, the quadruped."""
    names = list(WEAK_MOTORS)[: 1 if plan.quick else 3 if importlib.util.find_spec("mujoco") else 2]
    practice, (figure, axes) = PRACTICE // 2 if plan.quick else PRACTICE, panels(len(names))
    table: Table = {}
    for name, panel in zip(names, axes, strict=True):
        runs: list[dict[str, Any]] = []
        for seed in plan.seeds(5):
            figures, shares = trial(name, Brain(load_robot(name).shape(), seed=seed), seed, practice)
            panel.plot(WINDOW * np.arange(1, len(shares) + 1), shares, linewidth=1)
            runs.append(figures)
        table[name] = {column: mean([each[column] for each in runs], 2) for column in runs[0]}
        panel.axvline(practice, color="0.6", linestyle=":")
        panel.set(title=f"{name}: share that the habit drove", xlabel="tick; a motor weakens at the dots")
        panel.set_ylim(-0.03, 1.03)
    return Result(table, figure)
