"""The measure of learning speed, as in the benchmarks."""

from __future__ import annotations

import itertools

from sapience_ros.brain.brain import Brain
from sapience_ros.experiments.trial import Env, play, returns
from sapience_ros.worlds.competence import competent


def steps_to_competence(brain: Brain, env: Env, seed: int, threshold: float | None, cap: int) -> int:
    """Train a brain, and return the step at which it was first competent, or the cap."""
    scores = []
    for count, score in returns(itertools.islice(play(brain, env, seed), cap), or_success=True):
        scores.append(score)
        if competent(scores, threshold):
            return count
    return cap
