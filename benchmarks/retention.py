"""Whether it keeps what it learned: `python -m benchmarks.retention [PART...]`."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import resource
import time
from collections.abc import Callable
from statistics import fmean, median
from typing import Any

import numpy as np

from benchmarks.learners import new_brain, sapience
from benchmarks.records import add_result, markdown, results
from benchmarks.tasks import TASKS, Finished, Meter
from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.settings import Settings
from sapience_ros.cli.evaluation import attempt
from sapience_ros.experiments import trial
from sapience_ros.experiments.revisiting import Room
from sapience_ros.experiments.trial import FIRST_SEED
from sapience_ros.worlds.arena import Arena
from sapience_ros.worlds.competence import competent
from sapience_ros.worlds.gazebo.worlds import TRACK_M
from sapience_ros.worlds.simulation import Simulation
from sapience_ros.worlds.tasks import RobotTask

CAP_TICKS = 20_000
SEEDS = range(FIRST_SEED, FIRST_SEED + 5)
CRAMPED = {"belief_network.capacity": 0.03, "belief_network.parent_capacity": 8}


class Limping(Arena):
    """The left wheel turns 30% slower than it is told to."""

    def advance(self, command: Doubles, seconds: float) -> None:
        left, right = (command[0] + command[1] * np.array([-0.5, 0.5]) * TRACK_M) * [0.7, 1]
        super().advance(np.array([(left + right) / 2, (right - left) / TRACK_M]), seconds)


def overtrained(task: str, seed: int) -> dict[str, Any]:
    """Train for five times the steps that competence took, and return how the last episodes went."""
    meter = Meter(TASKS[task], CAP_TICKS, training=5)
    with contextlib.suppress(Finished):
        sapience(meter, seed)
    last = fmean(meter.scores[-10 if meter.task.threshold else -20 :])
    return {"task": task, "seed": seed, "steps": meter.steps, "last": round(last, 2)}


def table() -> str:
    """Return the overtrained runs so far as a Markdown table, with each seed."""
    rows = []
    for name, task in TASKS.items():
        if runs := results("retention", task=name):
            steps, lasts = ("; ".join(f"{run[key]:,g}" for run in runs) for key in ("steps", "last"))
            rows.append((name, steps, task.threshold or 0.9, lasts))
    return markdown(("Task", "Steps trained", "Competent from", "At the end"), rows)


def _overtrain_all() -> None:
    for seed, task in itertools.product(SEEDS, TASKS):
        if not results("retention", task=task, seed=seed):
            add_result("retention", overtrained(task, seed))
    print(table())


def _until_competent(task: RobotTask) -> int:
    start, scores = task.brain.ticks, list[float]()
    while not competent(scores, None) and task.brain.ticks < start + CAP_TICKS:
        scores.append(attempt(task).outcome > 0)
    return task.brain.ticks - start


def changed(world: type[Arena], settings: Settings) -> None:
    """Train in the arena for five times the ticks that competence took, and then meet a changed world."""
    robot, firsts, agains, fulls = load_robot("arena"), [], [], []
    for seed in SEEDS:
        task = RobotTask(brain := Brain(robot.shape(), settings, seed), robot, seed)
        firsts.append(_until_competent(task))
        while brain.ticks < 5 * firsts[-1]:
            attempt(task)
        network = brain.regions["belief_network"]
        assert isinstance(network, BeliefNetwork)
        fulls.append(np.mean(network.kernels.used == np.diff(network.tree.first_slot)))
        task.simulation = Simulation(robot, brain.sizes, world(robot, np.random.default_rng(seed)))
        agains.append(_until_competent(task))
    print(
        f"{world.__name__}: a median of {median(firsts):.0f} ticks at first {firsts}, "
        f"and {median(agains):.0f} after {agains}; {fmean(fulls):.0%} of nodes were full",
        flush=True,
    )


def million() -> None:
    """Run MountainCarContinuous for a million ticks, and print the cost of each tenth."""
    env = TASKS["MountainCarContinuous-v0"].make()
    steps = trial.play(brain := new_brain(env, FIRST_SEED), env, FIRST_SEED)
    for tenth in range(1, 11):
        start = time.process_time()
        last = fmean([total for _, total in trial.returns(itertools.islice(steps, 100_000))][-10:])
        ms, memory = (
            (time.process_time() - start) / 100,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        )
        arrays = (array for region in brain.regions.values() for array in region.state().values())
        nans = sum(int(np.isnan(array).sum()) for array in arrays if array.dtype.kind == "f")
        print(
            f"{tenth * 100_000:,} ticks: {ms:.2f} ms a tick, {memory} MB, {nans} NaNs, return {last:.1f}",
            flush=True,
        )


def main() -> None:
    """Print the figures of the parts that are named, or of all."""
    parts: dict[str, Callable[[], None]] = {
        "overtrained": _overtrain_all,
        "wheel": lambda: changed(Limping, Settings()),
        "room": lambda: changed(Room, Settings().changed(CRAMPED)),
        "million": million,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
