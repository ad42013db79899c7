"""Tasks that others wrote, beside the published results: `python -m benchmarks.control`.

Each run gets one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import csv
import itertools
import time
from statistics import fmean, median
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from benchmarks.learners import frozen_scores, new_brain
from benchmarks.records import RESULTS, add_result, markdown, results
from benchmarks.suites import ACTION_REPEAT, CONTROL, OUTSIDE, make_outside
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.experiments.trial import FIRST_SEED, panels, play, returns

DECISIONS, BIN, EPISODES = 25_000, 2500, 10


def measure(task: str, seed: int) -> dict[str, Any]:
    """Train the default brain, and judge it frozen."""
    warm_up()
    brain, start_s = new_brain(env := make_outside(task), seed), time.process_time()
    ends = returns(itertools.islice(play(brain, env, seed), DECISIONS))
    bins = itertools.groupby(ends, lambda end: -(-end[0] // BIN) * BIN)
    curve = {count: round(fmean(total for _, total in group)) for count, group in bins}
    step_ms = round(1000 * (time.process_time() - start_s) / DECISIONS, 1)
    frozen = round(fmean(frozen_scores(brain, env, seed, EPISODES)))
    return {"task": task, "seed": seed, "frozen": frozen, "step_ms": step_ms, "curve": curve}


def published(task: str) -> dict[str, dict[int, float]]:
    """Return each method's mean return by decisions. Those for Hopper are of its version 4."""
    curves: dict[str, dict[int, float]] = {}
    with (RESULTS / "published.csv").open() as file:
        for row in csv.DictReader(file):
            decisions = int(row["env_steps"]) // (ACTION_REPEAT if task in CONTROL else 1)
            if row["task"] == task.replace("-v5", "-v4") and decisions <= DECISIONS:
                curves.setdefault(row["method"].split(" (")[0], {})[decisions] = float(row["mean_return"])
    return curves


def table() -> str:
    """Return the results so far as a Markdown table."""
    rows, means = [], {}
    for task in OUTSIDE:
        if runs := results("control", task=task):
            best = max(((curve[max(curve)], name) for name, curve in published(task).items()), default=None)
            means[task] = fmean(run["frozen"] for run in runs), best[0] if best else 0
            each, theirs = (
                " ".join(str(run["frozen"]) for run in runs),
                f"{best[0]:,.0f}, {best[1]}" if best else "",
            )
            step_ms = median(run["step_ms"] for run in runs)
            rows.append([task, f"{means[task][0]:,.0f}", each, theirs, f"{step_ms:.1f}"])
    if means.keys() >= CONTROL.keys():
        mean, best_mean = np.mean([means[task] for task in CONTROL], axis=0)
        rows.append(["**The seven of DeepMind Control**", f"**{mean:.0f}**", "", f"**{best_mean:.0f}**", ""])
    return markdown(("Task", "Mean", "Each seed", "Best published", "Median ms a step"), rows)


def plot() -> Figure:
    """Return each run's returns while it learned and once frozen, beside the published curves."""
    figure, axes = panels(3, 3)
    methods = sorted({name for task in OUTSIDE for name in published(task)})
    handles = {}
    for panel, task in zip(axes, OUTSIDE, strict=True):
        for name, curve in published(task).items():
            colour = f"C{methods.index(name)}"
            (handles[name],) = panel.plot(
                *zip(*sorted(curve.items()), strict=True), ".-", color=colour, linewidth=1
            )
        for run in results("control", task=task):
            (handles["Sapience, exploring"],) = panel.plot(
                list(map(int, run["curve"])), list(run["curve"].values()), "k"
            )
            (handles["Sapience, frozen"],) = panel.plot(DECISIONS, run["frozen"], "k*", markersize=11)
        panel.set(title=task, xlabel="decisions", ylabel="return")
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=8)
    return figure


def main() -> None:
    """Do the runs that are missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=OUTSIDE, default=OUTSIDE)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    runs = list(itertools.product(range(FIRST_SEED, FIRST_SEED + arguments.seeds), arguments.tasks))
    for seed, task in tqdm(runs, unit="run"):
        if not results("control", task=task, seed=seed):
            add_result("control", measure(task, seed))
    print(table())


if __name__ == "__main__":
    main()
