"""SBX's CrossQ on three of the tasks that others wrote, on one core: `python -m benchmarks.crossq`."""

from __future__ import annotations

import os
import time
from statistics import fmean, median
from typing import Any

from benchmarks.control import DECISIONS, EPISODES
from benchmarks.records import add_result, markdown, results
from benchmarks.suites import make_outside
from sapience_ros.experiments.trial import FIRST_SEED

TASKS = "finger-spin", "walker-walk", "cheetah-run"


def measure(task: str, seed: int) -> dict[str, Any]:
    """Train CrossQ with its default settings, and judge it frozen."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # or JAX's idle threads would count against it
    from sbx import CrossQ
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.monitor import Monitor

    model, start_s = CrossQ("MlpPolicy", make_outside(task), seed=seed), time.process_time()
    model.learn(DECISIONS)
    step_ms = round(1000 * (time.process_time() - start_s) / DECISIONS, 1)
    (fresh := Monitor(make_outside(task))).reset(seed=10**6 + seed)
    frozen = round(evaluate_policy(model, fresh, EPISODES)[0])
    return {"task": task, "seed": seed, "frozen": frozen, "step_ms": step_ms}


def table() -> str:
    """Return the results so far beside ours, as a Markdown table."""
    rows = []
    for task in TASKS:
        if theirs := results("crossq", task=task):
            rows.append([task])
            for runs in (results("control", task=task), theirs):
                rows[-1].append(f"{fmean(run['frozen'] for run in runs):.0f}")
                rows[-1].append(f"{median(run['step_ms'] for run in runs):.1f}")
    return markdown(("Task", "Sapience", "ms a step", "CrossQ", "ms a step"), rows)


def main() -> None:
    """Do the runs that are missing, and print the table."""
    for task in TASKS:
        if not results("crossq", task=task):
            add_result("crossq", measure(task, FIRST_SEED))
    print(table())


if __name__ == "__main__":
    main()
