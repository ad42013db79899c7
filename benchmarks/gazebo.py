"""Learning in Gazebo, and carrying a brain over to it: `python -m benchmarks.gazebo`."""

from __future__ import annotations

import math

from benchmarks.peers import FIRST_SEED
from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.cli.evaluation import attempt
from sapience_ros.worlds.competence import competent
from sapience_ros.worlds.tasks import RobotTask

CAP_TICKS, TRANSFER_TICKS, TRANSFER_ATTEMPTS = 15_000, 8000, 30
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


def main() -> None:
    """Print the figures of three seeds."""
    seeds = range(FIRST_SEED, FIRST_SEED + 3)
    for name in ("pendulum", "arena"):
        print(f"{name}, ticks from scratch: {[from_scratch(name, seed) for seed in seeds]}", flush=True)
    print(f"goals of {TRANSFER_ATTEMPTS} after transfer: {[transferred(seed) for seed in seeds]}")


if __name__ == "__main__":
    main()
