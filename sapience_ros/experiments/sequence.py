"""What sequential memory adds: prediction from context, a prior, and the speeds that are not sensed."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.brain import Brain
from sapience_ros.experiments.competence import steps_to_competence
from sapience_ros.experiments.trial import Env, Plan, Result, Table, brain_for, dots, mean, panels

MELODY = [0, 1, 0, 2, 0, 3]  # what follows a 0 depends on what came before it
CAP = 30_000


def _listener(space: gymnasium.Space[Any], seed: int, taps: int = 4) -> Brain:
    brain = Brain.for_spaces(space, Discrete(1), seed, {"effort": 0, "sequential_memory": {"taps": taps}})
    brain.leave_out("serial_decision")
    return brain


def foretold(seed: int, taps: int) -> float:
    """Return the share of a learned melody's notes that the prediction had right."""
    brain, right, guess = _listener(Discrete(4), seed, taps), [], 0
    for note in itertools.islice(itertools.cycle(MELODY), 600):
        brain.step(note)
        right.append(guess == brain.signals["likelihood"].slots[0])
        guess = brain.signals["prediction"].prior.argmax()
    return mean(right[-120:])


def believed(seed: int, *, prior: bool) -> tuple[float, float]:
    """Return how often the root's belief names the true note under noise, and when a frame is dropped."""
    brain, random = _listener(Box(-9, 9, (4,)), seed), np.random.default_rng(seed)
    network, notes = brain.regions["belief_network"], {}
    assert isinstance(network, BeliefNetwork)

    def hear(sound: Any) -> int:
        brain.step(sound)
        return int(brain.signals["belief"].slots[network.posteriors[-1].argmax() - brain.sizes.active])

    for note in MELODY * 100:
        notes[hear(np.eye(4)[note])] = note
    brain.learning = False
    if not prior:
        brain.leave_out("sequential_memory")
    noisy = [notes.get(hear(np.eye(4)[note] + random.normal(0, 0.4, 4))) == note for note in MELODY * 60]
    dropped = []
    for time, note in enumerate(MELODY * 60):
        heard = notes.get(hear(np.eye(4)[note] if time % 5 else np.full(4, np.nan)))
        dropped += [] if time % 5 else [heard == note]
    return mean(noisy), mean(dropped)


def showing_only(env: Env, kept: Sequence[int], useless: int = 0, seed: int = 0) -> Env:
    """Return a task with only some of its inputs in view, and beside them some that are noise."""
    random, space = np.random.default_rng(seed), Box(-np.inf, np.inf, (len(kept) + useless,), np.float64)
    return gymnasium.wrappers.TransformObservation(
        env, lambda state: np.append(state[list(kept)], random.normal(size=useless)), space
    )


def without_velocities() -> Env:
    """Return CartPole with only its place and angle in view."""
    return showing_only(gymnasium.make("CartPole-v1"), (0, 2))


def blind_cart_pole(seed: int, *, memory: bool) -> int:
    """Return the steps to competence on it, or the cap."""
    brain = brain_for(env := without_velocities(), seed)
    if not memory:
        brain.leave_out("sequential_memory")
    return steps_to_competence(brain, env, seed, 475, CAP)


def run(plan: Plan) -> Result:
    """Run each with sequential memory and without."""
    figure, axes = panels(3)
    right = {
        f"{taps} tap{'s' * (taps > 1)}": [foretold(seed, taps) for seed in plan.seeds(1)] for taps in (1, 4)
    }
    table: Table = {f"melody, {name}": {"right": mean(each)} for name, each in right.items()}
    dots(axes[0], right, "Notes foretold")
    beliefs: dict[str, Any] = {}
    for name, prior in (("with the prior", True), ("without", False)):
        noisy, dropped = zip(*(believed(seed, prior=prior) for seed in plan.seeds(3)), strict=True)
        beliefs |= {f"noise, {name}": noisy, f"dropped frames, {name}": dropped}
    table |= {name: {"right": mean(each)} for name, each in sorted(beliefs.items())}
    dots(axes[1], dict(sorted(beliefs.items())), "Notes believed rightly")
    if not plan.quick:
        steps = {
            name: [blind_cart_pole(seed, memory=memory) for seed in plan.seeds(3)]
            for name, memory in (("with memory", True), ("without", False))
        }
        for name, each in steps.items():
            solved = f"{sum(count < CAP for count in each)} of {len(each)}"
            table[f"CartPole without velocities, {name}"] = {
                "median steps": int(np.median(each)),
                "solved": solved,
            }
        dots(axes[2], steps, f"CartPole without velocities:\nsteps to solve, up to {CAP:,}")
    return Result(table, figure)
