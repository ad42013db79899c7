"""Steps to competence beside the peers: `python -m benchmarks.peers`.

Each run gets a process of its own and one line in the results file. A run that has a line is not
repeated, so the benchmark can be interrupted; delete lines to measure them again.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import multiprocessing
import resource
from statistics import fmean, median
from typing import Any

from matplotlib.figure import Figure
from tqdm import tqdm

from benchmarks.learners import LEARNERS, ZOO, frozen_scores
from benchmarks.records import add_result, markdown, results
from benchmarks.tasks import TASKS, Finished, Meter
from sapience_ros.experiments.trial import FIRST_SEED, dots, panels

ATTEMPTS, SEEDS, PEER_SEEDS = 30, 5, 3


def measure(learner: str, task: str, seed: int) -> dict[str, Any]:
    """Train a learner on a task from scratch. Ours trains a robot twice as long, and is judged frozen."""
    judged = learner == "sapience" and TASKS[task].threshold is None
    cap = 30_000 if learner in ("sac", "sapience") else 100_000
    meter = Meter(TASKS[task], cap, training=2 if judged else 1)
    with contextlib.suppress(Finished):
        LEARNERS[learner](meter, seed)
    return {
        "task": task,
        "seed": seed,
        "steps": meter.competent_at or meter.cap,
        "competent": meter.competent_at is not None,
        "step_ms": round(1000 * fmean(meter.step_times_s), 3),
        "worst_step_ms": round(1000 * max(meter.step_times_s), 1),
        "memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    } | (
        {"frozen": sum(frozen_scores(meter.brain, TASKS[task].make(), seed, ATTEMPTS))}
        if judged and meter.brain
        else {}
    )


def table() -> str:
    """Return the results so far as a Markdown table."""
    head = "Task", "Learner", "Median steps", "Each seed", "Frozen", "ms a step", "Worst step, ms", "MB"
    rows = (
        (
            task,
            learner,
            f"{median(run['steps'] for run in runs):,.0f}",
            " ".join(str(run["steps"]) + "*" * (not run["competent"]) for run in runs),
            " ".join(f"{run['frozen']:.0f}" for run in runs if "frozen" in run),
            f"{median(run['step_ms'] for run in runs):.2f}",
            f"{max(run['worst_step_ms'] for run in runs):.1f}",
            max(run["memory_mb"] for run in runs),
        )
        for task, learner in itertools.product(TASKS, LEARNERS)
        if (runs := results(learner, task=task))
    )
    return markdown(head, rows)


def plot() -> Figure:
    """Return each task's steps to competence."""
    figure, axes = panels(3, 3)
    for panel, task in zip(axes, TASKS, strict=True):
        steps = {name: [run["steps"] for run in results(name, task=task)] for name in LEARNERS}
        dots(panel, {name: each for name, each in steps.items() if each}, task)
        for bar, name in zip(panel.patches, filter(steps.get, steps), strict=True):
            bar.set_color("C0" if name == "sapience" else "0.5")
        panel.set(xscale="log", xlim=(500, 120_000))
    figure.supxlabel("steps to competence: the median, and each seed. Runs are capped at 30,000 or 100,000.")
    return figure


def main() -> None:
    """Do the runs that are missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=SEEDS, help="the most for a learner")
    arguments = parser.parse_args()
    runs = [
        (learner, task, seed)
        for learner in arguments.learners
        for task in arguments.tasks
        for seed in range(
            FIRST_SEED, FIRST_SEED + min(arguments.seeds, SEEDS if learner == "sapience" else PEER_SEEDS)
        )
        if task in ZOO.get(learner, TASKS) and not results(learner, task=task, seed=seed)
    ]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for run in tqdm(runs, unit="run"):
            add_result(run[0], pool.apply(measure, run))
    print(table())


if __name__ == "__main__":
    main()
