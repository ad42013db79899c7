"""Learning in Gazebo, and carrying a brain over to it: `python -m benchmarks.gazebo`.

With `--models FOLDER` the maker's own TurtleBot3 learns, from `turtlebot3_burger/model.sdf` in that
folder. Each such run gets one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import cmath
import math
from pathlib import Path
from statistics import fmean

from benchmarks.records import add_result, markdown, results
from benchmarks.robots import FILES, Row, attempts
from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot, with_model
from sapience_ros.cli.evaluation import attempt
from sapience_ros.experiments.trial import FIRST_SEED
from sapience_ros.worlds.competence import competent
from sapience_ros.worlds.gazebo.model_arena import ModelArena
from sapience_ros.worlds.tasks import RobotTask

CAP_TICKS, TRANSFER_TICKS, TRANSFER_ATTEMPTS = 15_000, 8000, 30
MODEL_MINUTES, MODEL_ATTEMPTS = 10, 50
UPRIGHT_M, BALANCED_TICKS = 0.5 * math.cos(0.3), 60


def from_scratch(name: str, seed: int) -> int:
    """Return the ticks until 18 of 20 attempts have succeeded.

    The pendulum's succeeds if it spends its last 3 s within 0.3 rad of the top.
    """
    robot, scores = load_robot(name), list[float]()
    task = RobotTask(Brain(robot.shape(), seed=seed), robot, seed, gazebo=True)
    while not competent(scores, None) and task.brain.ticks < CAP_TICKS:
        result = attempt(task)
        balanced = min(height for _, height in result.path[-BALANCED_TICKS:]) > UPRIGHT_M
        scores.append(balanced if name == "pendulum" else result.outcome > 0)
    return task.brain.ticks


def transferred(seed: int) -> int:
    """Return the goals that a brain from the built-in arena reaches in Gazebo, frozen."""
    robot = load_robot("arena")
    task = RobotTask(brain := Brain(robot.shape(), seed=seed), robot, seed)
    while brain.ticks < TRANSFER_TICKS:
        task.tick()
    brain.learning = False
    task = RobotTask(brain, robot, seed, fresh=True, gazebo=True)
    return sum(attempt(task).outcome > 0 for _ in range(TRANSFER_ATTEMPTS))


def makers_model(seed: int, models: Path) -> Row:
    """Train the default brain from scratch on the TurtleBot3's model, and judge it frozen on new goals.

    The robot knows its pose by the corrected odometry. The true one says how near it came, and how far the
    odometry alone would have put it out over an attempt.
    """
    robot = with_model(load_robot(FILES / "turtlebot3.yaml"), models / "turtlebot3_burger/model.sdf")
    brain = Brain(robot.shape(), robot.brain, seed)
    ticks = round(MODEL_MINUTES * 60 * robot.rate_hz)
    history = list(attempts(RobotTask(brain, robot, seed, gazebo=True), ticks))
    scores = [float(each.outcome > 0) for each in history]
    learned = (each.tick for count, each in enumerate(history, 1) if competent(scores[:count], None))
    brain.learning = False
    task = RobotTask(brain, robot, seed, fresh=True, gazebo=True)
    world, arrivals_m, drifts_m = task.simulation.world, [], []
    assert isinstance(world, ModelArena)
    for _ in range(MODEL_ATTEMPTS):
        before = world.correction
        while True:
            goal, place, odometry = world.goal, world.position(), world.odometry
            if (observation := task.tick()[0]).ends_episode:
                break
        believed = complex(*before[:2]) + complex(*odometry[:2]) * cmath.rect(1, before[2])
        drifts_m.append(abs(believed - complex(*place)))
        arrivals_m += [math.dist(goal, place)] if observation.outcome > 0 else []
    return {
        "seed": seed,
        "minutes": MODEL_MINUTES,
        "rate_hz": robot.rate_hz,
        "competent_at": next(learned, None),
        "attempts": MODEL_ATTEMPTS,
        "frozen": len(arrivals_m),
        "farthest_arrival_m": round(max(arrivals_m, default=0), 3),
        "mean_drift_m": round(fmean(drifts_m), 3),
    }


def table() -> str:
    """Return the runs of the maker's model so far as a Markdown table."""
    columns = {
        "Seed": "seed",
        "18 of 20 at tick": "competent_at",
        f"Frozen, of {MODEL_ATTEMPTS}": "frozen",
        "Farthest true arrival, m": "farthest_arrival_m",
        "Drift an attempt, m": "mean_drift_m",
    }
    rows = (
        ["never" if run[key] is None else run[key] for key in columns.values()]
        for run in results("turtlebot3")
    )
    return markdown(list(columns), rows)


def main() -> None:
    """Print the figures of some seeds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if arguments.models:
        for seed in sorted(set(seeds) - {run["seed"] for run in results("turtlebot3")}):
            add_result("turtlebot3", makers_model(seed, arguments.models.resolve()))
        print(table())
        return
    for name in ("pendulum", "arena"):
        print(f"{name}, ticks from scratch: {[from_scratch(name, seed) for seed in seeds]}", flush=True)
    print(f"goals of {TRANSFER_ATTEMPTS} after transfer: {[transferred(seed) for seed in seeds]}")


if __name__ == "__main__":
    main()
