"""The measure of learning speed, as in the benchmarks."""

from __future__ import annotations

import itertools

from sapience_ros.brain.brain import Brain
from sapience_ros.experiments.trial import Env, play
from sapience_ros.worlds.competence import competent


def steps_to_competence(brain: Brain, env: Env, seed: int, threshold: float | None, cap: int) -> int:
    """Train a brain, and return the step at which it was first competent, or the cap."""
    scores, total = [], 0.0
    for count, step in enumerate(itertools.islice(play(brain, env, seed), cap), 1):
        total += step.reward
        if step.ended:
            scores.append(float(step.info.get("is_success", total)))
            total = 0.0
            if competent(scores, threshold):
                return count
    return cap
