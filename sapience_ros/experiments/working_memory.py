"""Tasks that need a cell, learned from reward alone."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from sapience_ros.experiments.memory_tasks import OneTwoAx, StoreIgnoreRecall, TMaze
from sapience_ros.experiments.trial import Env, Plan, Result, Table, brain_for, dots, mean, panels, play

TASKS: dict[str, tuple[Callable[[], Env], int]] = {
    "T-maze": (TMaze, 5000),
    "Store-Ignore-Recall": (StoreIgnoreRecall, 4000),
    "1-2-AX": (OneTwoAx, 4000),
}
BRAINS: dict[str, dict[str, Any]] = {
    "default": {},
    "cells off": {"working_memory": {"cells": 0}},
    "paper": {"profile": "paper"},
}


def accuracy(
    env: Env, ticks: int, seed: int, settings: Mapping[str, Any] | None = None, trials: int = 100
) -> float:
    """Train a brain, freeze it, and return its share of correct answers."""
    brain = brain_for(env, seed, settings)
    for _ in itertools.islice(play(brain, env, seed), ticks):
        pass
    brain.learning = False
    answers = (step.info["correct"] for step in play(brain, env, seed + 1) if "correct" in step.info)
    return mean(list(itertools.islice(answers, trials)))


def run(plan: Plan) -> Result:
    """Judge each brain on each task. The baselines get three seeds, and more trials to even out luck."""
    table: Table = {}
    figure, axes = panels(2 if plan.quick else 3)
    for panel, (task, (make, ticks)) in zip(axes, TASKS.items(), strict=False):
        scores = {
            name: [
                accuracy(make(), ticks, seed, settings, trials=200 if settings else 40 if plan.quick else 100)
                for seed in plan.seeds(3 if settings or task == "1-2-AX" else plan.seed_count)
            ]
            for name, settings in list(BRAINS.items())[: 2 if plan.quick else None]
        }
        for name, each in scores.items():
            passed = sum(score >= 0.95 for score in each)
            table[f"{task}, {name}"] = {"correct": mean(each), "seeds at 95%": passed, "seeds": len(each)}
        dots(panel, scores, f"{task}: correct after {ticks:,} ticks")
        panel.set_xlim(0, 1.03)
    return Result(table, figure)
