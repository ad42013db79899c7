"""Each region off in turn, on each task, and the paper's profile beside the default."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.experiments.memory_tasks import TMaze
from sapience_ros.experiments.sequence import without_velocities
from sapience_ros.experiments.trial import (
    FIRST_SEED,
    Env,
    Plan,
    Result,
    Table,
    brain_for,
    dots,
    mean,
    panels,
    play,
    returns,
)
from sapience_ros.worlds.robot_env import RobotEnv

TASKS: dict[str, tuple[Callable[[], Env], int]] = {
    "Pendulum": (partial(gymnasium.make, "Pendulum-v1"), 1800),
    "MountainCar": (partial(gymnasium.make, "MountainCar-v0"), 1800),
    "MountainCarContinuous": (partial(gymnasium.make, "MountainCarContinuous-v0"), 1800),
    "Acrobot": (partial(gymnasium.make, "Acrobot-v1"), 1800),
    "CartPole": (partial(gymnasium.make, "CartPole-v1"), 4500),
    "CartPole without velocities": (without_velocities, 4500),
    "T-maze": (TMaze, 4500),
    "arena": (lambda: RobotEnv(load_robot("arena")), 4500),
}
SETTINGS: dict[str, dict[str, Any]] = {
    "no novelty": {"belief_network": {"curiosity": "none"}},
    "paper": {"profile": "paper"},
}


class Unmodelled(BeliefNetwork):
    """Passes choices on, and never learns a world model, so that nothing is imagined and nothing is new."""

    def update(self) -> None:
        pass


def score(task: str, variant: str, seed: int) -> float:
    """Return the mean return in the last third of a task's training, or else the last before that."""
    make, ticks = TASKS[task]
    env, settings = make(), SETTINGS.get(variant, {})
    if isinstance(env, RobotEnv):
        brain = Brain(env.robot.shape(), Settings.model_validate(settings), seed)
    else:
        brain = brain_for(env, seed, settings)
    if variant == "no world model":
        brain.regions["belief_network"] = Unmodelled(brain.anatomy)
    elif variant.removeprefix("no ") in REGIONS:
        brain.leave_out(variant.removeprefix("no "))
    ends = list(returns(itertools.islice(play(brain, env, seed), ticks)))
    return mean([total for count, total in ends if count > 2 * ticks / 3] or ends[-1][1])


def run(plan: Plan) -> Result:
    """Score every variant on three seeds. The quick form has two, as one is too noisy."""
    variants = ["default", *(f"no {region}" for region in REGIONS), "no world model", "no novelty", "paper"]
    tasks = ["Pendulum"] if plan.quick else list(TASKS)
    seeds = range(FIRST_SEED, FIRST_SEED + (2 if plan.quick else min(plan.seed_count, 3)))
    table: Table = {variant: {} for variant in (variants[:2] if plan.quick else variants)}
    figure, axes = panels(4, 2)
    for panel, task in zip(axes, tasks, strict=False):
        scores: dict[str, Any] = {
            variant: [score(task, variant, seed) for seed in seeds] for variant in table
        }
        for variant, each in scores.items():
            table[variant][task] = mean(each, 1)
        dots(panel, scores, f"{task}:\nreturn by {TASKS[task][1]:,} ticks")
    return Result(table, figure)
