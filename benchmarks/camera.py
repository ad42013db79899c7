"""Driving to a coloured post from a camera alone, beside PPO: `python -m benchmarks.camera`.

Each run gets one line in the results file, and a run that has a line is not repeated.
"""

from __future__ import annotations

import argparse
import itertools
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import gymnasium
import numpy as np

from benchmarks.learners import frozen_scores, new_brain
from benchmarks.records import add_result, markdown, results
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.experiments.trial import FIRST_SEED, Env, play
from sapience_ros.worlds.competence import RECENT, competent
from sapience_ros.worlds.robot_env import RobotEnv

TICKS = 9000


class Tally(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Notes each attempt's success, and the tick at which the learner was first competent."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.scores: list[float] = []
        self.ticks, self.competent_at = 0, 0

    def step(self, action: Any) -> Any:
        *_, terminated, truncated, info = result = self.env.step(action)
        self.ticks += 1
        if (terminated or truncated) and self.ticks <= TICKS:
            self.scores.append(info["is_success"])
            self.competent_at = self.competent_at or self.ticks * competent(self.scores, None)
        return result


def _ppo(env: Env, seed: int) -> None:
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    space = gymnasium.spaces.Box(0, 255, (64, 64, 3), np.uint8)
    pictures = gymnasium.wrappers.TransformObservation(
        env, lambda seen: np.uint8(seen).reshape(64, 64, 3), space
    )
    PPO("CnnPolicy", pictures, n_steps=500, batch_size=50, n_epochs=4, seed=seed).learn(TICKS)


def measure(learner: str, seed: int) -> dict[str, Any]:
    """Train for 15 minutes of the robot's time. The times include the simulator's."""
    warm_up()
    env, start_s, brain = Tally(RobotEnv(load_robot("seeker"))), time.process_time(), None
    if learner == "ppo":
        _ppo(env, seed)
    else:
        for _ in itertools.islice(play(brain := new_brain(env, seed), env, seed), TICKS):
            pass
    return {
        "learner": learner,
        "seed": seed,
        "competent at": env.competent_at or "never",
        "of the last 20": int(sum(env.scores[-RECENT:])),
        "ms a tick": round(1000 * (time.process_time() - start_s) / env.ticks, 1),
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "of 20, frozen": int(sum(frozen_scores(brain, env.env, seed, RECENT))) if brain else "",
    }


def table() -> str:
    """Return the results so far as a Markdown table."""
    runs = sorted(results("camera"), key=lambda run: (run["learner"] == "ppo", run["seed"]))
    return markdown(list(runs[0]), (run.values() for run in runs))


def main() -> None:
    """Do the runs that are missing, each in a process of its own, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    for seed, learner in itertools.product(seeds, ("sapience", "ppo")):
        if not results("camera", learner=learner, seed=seed):
            with ProcessPoolExecutor(1) as pool:
                add_result("camera", pool.submit(measure, learner, seed).result())
    print(table())


if __name__ == "__main__":
    main()
