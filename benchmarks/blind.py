"""Tasks with their speeds hidden: `python -m benchmarks.blind`.

Each run gets one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import itertools
from statistics import fmean
from typing import Any

import gymnasium

from benchmarks.learners import frozen_scores
from benchmarks.records import add_result, markdown, results
from benchmarks.suites import make_outside
from sapience_ros.experiments.sequence import showing_only
from sapience_ros.experiments.trial import FIRST_SEED, Env, brain_for, play

POPGYM = "PositionOnlyPendulumEasy"
# The steps with all in view, and the inputs that are not speeds. With those alone it gets twice the steps.
TASKS = {
    "Pendulum-v1": (2000, (0, 1)),
    "CartPole-v1": (5000, (0, 2)),
    "cartpole-swingup": (5000, (0, 1, 2)),
    "cheetah-run": (10_000, tuple(range(8))),
    POPGYM: (2500, (0, 1)),
}
CASES = ("all in view", "speeds hidden", "and ten useless inputs", "hidden, no sequential memory")
EPISODES = 10


def make(task: str, case: str, seed: int) -> Env:
    """Return a task as one of the cases puts it."""
    env: Env
    if task == POPGYM:
        from popgym.envs.position_only_pendulum import PositionOnlyPendulumEasy

        env = PositionOnlyPendulumEasy()
    else:
        env = gymnasium.make(task) if task.endswith("-v1") else make_outside(task)
    return env if case == CASES[0] else showing_only(env, TASKS[task][1], 10 * (case == CASES[2]), seed)


def measure(task: str, case: str, seed: int) -> dict[str, Any]:
    """Train the default brain, and judge it frozen."""
    brain = brain_for(env := make(task, case, seed), seed)
    if case == CASES[3]:
        brain.leave_out("sequential_memory")
    for _ in itertools.islice(play(brain, env, seed), TASKS[task][0] * (1 if case == CASES[0] else 2)):
        pass
    frozen = fmean(frozen_scores(brain, env, seed, EPISODES))
    return {"task": task, "case": case, "seed": seed, "frozen": round(frozen, 2 if task == POPGYM else None)}


def table() -> str:
    """Return the results so far as a Markdown table, with each seed."""
    rows = []
    for task, (steps, _) in TASKS.items():
        cells = (
            ", ".join(str(run["frozen"]) for run in results("blind", task=task, case=case)) for case in CASES
        )
        rows.append((task, f"{steps:,} or {2 * steps:,}", *cells))
    return markdown(("Task", "Steps", *CASES), rows)


def main() -> None:
    """Do the runs that are missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    for seed, task, case in itertools.product(seeds, TASKS, CASES):
        if not results("blind", task=task, case=case, seed=seed) and (task, case) != (POPGYM, CASES[0]):
            add_result("blind", measure(task, case, seed))
    print(table())


if __name__ == "__main__":
    main()
