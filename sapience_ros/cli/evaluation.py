"""Judging a frozen brain on fresh attempts, beside drivers that do not learn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from sapience_ros.body.motors import action_rate
from sapience_ros.body.reward import Reward
from sapience_ros.body.robot import Robot
from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli.progress import progress
from sapience_ros.runs.acting import acting_brain
from sapience_ros.runs.folder import NEWEST, RunFolder, new_manifest
from sapience_ros.worlds.drivers import DriverTask, random_driver, straight_driver
from sapience_ros.worlds.tasks import GymTask, RobotTask, Task, make_gym

LONGEST_ATTEMPT_TICKS = 5000
Z = 1.96  # for 95%
PATIENCE_S = 30.0  # longer than the slowest simulated link


@dataclass
class Attempt:
    """One attempt, with its path and goal if the world has them."""

    ticks: int = 0
    reward: float = 0.0
    outcome: float = 0.0
    path: list[tuple[float, float]] = field(default_factory=list)
    goal: Any = None
    action_rates: list[float] = field(default_factory=list)


def attempt(task: Task) -> Attempt:
    """Run a task to the end of an attempt."""
    result = Attempt()
    world = task.simulation.world if isinstance(task, RobotTask | DriverTask) else None
    result.goal = getattr(world, "goal", None)
    while result.ticks < LONGEST_ATTEMPT_TICKS:
        if world:
            result.path.append(world.position())
        observation, executed = task.tick()
        if not (observation.gap or observation.ends_episode):
            result.action_rates.append(action_rate(observation.physical, executed.physical))
        result.ticks += 1
        result.reward += observation.reward
        result.outcome = observation.outcome
        if observation.ends_episode:
            break
    return result


def require_playable(robot: Robot) -> None:
    """Raise unless the built-in simulator gives each of a robot's sensors something usable."""
    task = DriverTask(random_driver(0), robot, 0)
    if all(task.tick()[0].fault for _ in range(round(PATIENCE_S * robot.rate_hz))):
        raise SapienceError("; ".join(task.simulation.senses.notices(PATIENCE_S).values()))


def interval(succeeded: int, attempts: int) -> list[float]:
    """Return Wilson's 95% interval for a success rate. It holds up for few attempts, and near 0 and 1."""
    middle, half = (
        succeeded + Z**2 / 2,
        Z * math.sqrt(succeeded * (attempts - succeeded) / attempts + Z**2 / 4),
    )
    return [abs(round((middle + side * half) / (attempts + Z**2), 3)) for side in (-1, 1)]


def judge(name: str, task: Task, attempts: int) -> dict[str, Any]:
    """Return one driver's figures."""
    results = []
    with progress(name, attempts, "attempt", leave=False) as bar:
        for _ in range(attempts):
            results.append(attempt(task))
            bar.update()
    reward = task.simulation.robot.reward if isinstance(task, RobotTask | DriverTask) else Reward()
    return figures_of(results, reward)


def figures_of(results: Sequence[Attempt], reward: Reward) -> dict[str, Any]:
    """Return the figures of some attempts. A task that cannot end in success has no success rate."""
    endings = {term.ends for term in reward.terms.values()} | {reward.time_limit_s and reward.at_time_limit}
    succeeded = sum(result.outcome > 0 for result in results) if "success" in endings else None
    returns = [result.reward for result in results]
    return {
        "attempts": len(results),
        "succeeded": succeeded,
        "interval": None if succeeded is None else interval(succeeded, len(results)),
        "failed": sum(result.outcome < 0 for result in results),
        "mean_return": round(fmean(returns), 2),
        "return_deviation": round(stdev(returns), 2) if len(returns) > 1 else None,
        "mean_ticks": round(fmean(result.ticks for result in results), 1),
        "action_rate": round(fmean([rate for result in results for rate in result.action_rates] or [0]), 3),
    }


def evaluate(
    folder: RunFolder, attempts: int, seed: int, *, gazebo: bool = False, checkpoint: str = NEWEST
) -> dict[str, dict[str, Any]]:
    """Return the figures of a run's brain and of the baselines, by name. The run is not changed."""
    folder.require_checkpoint()
    tasks: dict[str, Task]
    if folder.gym_file.exists():
        brain = acting_brain(folder.checkpoint(checkpoint))
        tasks = {"brain": GymTask(brain, make_gym(folder.gym_file.read_text().strip()), 10**9 + seed)}
    else:
        robot = folder.robot()
        brain = acting_brain(folder.resume(new_manifest(robot, seed), checkpoint))
        require_playable(robot)
        tasks = {
            "brain": RobotTask(brain, robot, seed, fresh=True, gazebo=gazebo),
            "random": DriverTask(random_driver(seed), robot, seed),
        }
        if robot.simulator and robot.simulator.world == "arena" and brain.sizes.motors == 2:
            tasks["straight to the goal"] = DriverTask(straight_driver, robot, seed)
        if gazebo:  # the baselines would only take minutes to say the same
            tasks = {"brain": tasks["brain"]}
    return {name: judge(name, task, attempts) for name, task in tasks.items()}


def successes(row: dict[str, Any]) -> str:
    """Return how a driver's attempts ended, in words, or nothing if they all simply ran out."""
    if row["succeeded"] is None:
        return f"{row['failed']} of {row['attempts']} failed" * bool(row["failed"])
    low, high = row["interval"]
    return f"{row['succeeded']} of {row['attempts']} succeeded (95% interval {low:.0%} to {high:.0%})"


def describe(figures: dict[str, dict[str, Any]]) -> str:
    """Return the figures as lines of text."""
    lines = []
    for name, row in figures.items():
        spread = "" if row["return_deviation"] is None else f" (SD {row['return_deviation']:.1f})"
        parts = [successes(row), f"mean return {row['mean_return']:.1f}{spread}"]
        if row["action_rate"] is not None:
            parts.append(f"action rate {row['action_rate']:.2f}")
        if row.get("taken_over"):
            parts.append(f"{row['taken_over']} taken over by a person, and so failed")
        lines.append(f"{name:>20}: {', '.join(filter(None, parts))}")
    return "\n".join(lines)
