"""Whether the way that a task is put matters: `python -m benchmarks.cliffs`.

Each run gets one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import itertools
from typing import Any

import gymnasium
import numpy as np

from benchmarks.learners import new_brain
from benchmarks.records import add_result, markdown, results
from benchmarks.tasks import TASKS
from sapience_ros import Brain
from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import load_robot
from sapience_ros.experiments.competence import steps_to_competence
from sapience_ros.experiments.trial import FIRST_SEED, Env, brain_for, mean, play, returns
from sapience_ros.worlds.robot_env import RobotEnv

CAP_S, FAST_HZ, WILD = 1000, 50, 10_000
WILD_TICKS = 1000  # judged before a wild reading and reward, and again so long after them
CASES = {
    "Pendulum-v1": ("padded to 17", "padded to 60", "wild"),
    "reacher6": ("padded to 17", "padded to 60", "minus the distance", "50 Hz", "wild"),
    "arena": ("padded to 21", "padded to 60", "minus the distance", "50 Hz", "wild"),
}


def disguised(env: Env, size: int, seed: int) -> Env:
    """Add a drifting count, and constants and noise in turn. Then rescale every input, and shuffle them."""
    random, count = np.random.default_rng(seed), itertools.count()
    gains, offsets, order = (
        10 ** random.uniform(-3, 3, size),
        random.normal(0, 3, size),
        random.permutation(size),
    )

    def disguise(inputs: Any) -> Any:
        padding = random.normal(size=size - len(inputs) - 1)
        padding[::2] = 1
        return ((np.concatenate([inputs, [next(count)], padding]) + offsets) * gains)[order]

    space = gymnasium.spaces.Box(-np.inf, np.inf, (size,), np.float64)
    return gymnasium.wrappers.TransformObservation(env, disguise, space)


def changed(name: str, case: str) -> Robot:
    """Return a shipped robot at a faster rate, or paid minus the distance in place of its progress."""
    document = load_robot(name).model_dump()
    if case == "50 Hz":
        document["rate_hz"] = FAST_HZ
    else:
        document["reward"]["terms"]["progress"] |= {"progress": False, "weight": -1}
    return Robot.model_validate(document)


def _score(brain: Brain, env: Env, seed: int) -> float:
    """Go on learning, and return the mean success or return of the episodes that end meanwhile."""
    ends = returns(itertools.islice(play(brain, env, seed), WILD_TICKS), or_success=True)
    return mean([score for _, score in ends], 2)


def measure(task: str, case: str, seed: int) -> str:
    """Return the steps to competence, counted at 10 Hz, or the scores before and after a wild tick."""
    env = RobotEnv(changed(task, case)) if case in ("50 Hz", "minus the distance") else TASKS[task].make()
    if case.startswith("padded"):
        brain = brain_for(env := disguised(env, int(case.split()[-1]), seed), seed)
    else:
        brain = new_brain(env, seed)
    cap = round(brain.anatomy.ticks(CAP_S))
    steps = steps_to_competence(brain, env, seed, TASKS[task].threshold, cap)
    if case != "wild":
        return f"{steps * 10 / brain.anatomy.shape.rate_hz:,.0f}" + "*" * (steps == cap)
    before = _score(brain, env, seed + 1)
    brain.step(WILD * env.reset()[0], -WILD)
    _score(brain, env, seed + 2)
    return f"{before} to {_score(brain, env, seed + 1)}"


def table() -> str:
    """Return the results so far as a Markdown table, with each seed's."""
    rows = (
        (task, case, "; ".join(run["result"] for run in results("cliffs", task=task, case=case)))
        for task, cases in CASES.items()
        for case in cases
    )
    return markdown(("Task", "Put", "Result"), rows)


def main() -> None:
    """Do the runs that are missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for seed, task in itertools.product(range(FIRST_SEED, FIRST_SEED + arguments.seeds), arguments.tasks):
        for case in CASES[task]:
            run = {"task": task, "case": case, "seed": seed}
            if not results("cliffs", **run):
                add_result("cliffs", run | {"result": measure(task, case, seed)})
    print(table())


if __name__ == "__main__":
    main()
