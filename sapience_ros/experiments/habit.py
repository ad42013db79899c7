"""The cerebellum takes over a practised task, carries on alone, and hands back when the reward changes."""

from __future__ import annotations

import copy
import itertools
import time
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.signals import Source
from sapience_ros.brain.wiring import PHASES, run_phase
from sapience_ros.experiments.trial import Plan, Result, Step, brain_for, mean, panels, play

PRACTICE, RELEARNING, JUDGED, WINDOW = 4000, 2500, 600, 100
TOLD = "reversed, and told so"


class Chords(gymnasium.Env[Any, Any]):
    """One of three signs is shown, and then a blank. Each calls for its own chord of three fingers.

    The blank's chord depends on the sign before it, so it takes a gate as well as three motors.
    """

    CHORDS = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
    BLANK = 3
    observation_space = Discrete(4)
    action_space = MultiDiscrete([2, 2, 2])
    reversed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        super().reset(seed=seed)
        self.chord = int(self.np_random.integers(self.BLANK))
        return self.chord, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = float(np.mean(action == self.CHORDS[self.chord] ^ self.reversed))
        self.chord = (
            self.chord + self.BLANK if self.chord < self.BLANK else int(self.np_random.integers(self.BLANK))
        )
        return min(self.chord, self.BLANK), reward, False, False, {}


class Costs(NamedTuple):
    """CPU times, in ms a tick."""

    to_habit: float
    to_deliberate: float
    serial: float


def costs(brain: Brain, seed: int) -> Costs:
    """Time each phase again on the signals of some ticks, and add them up along each command's path."""
    times: dict[tuple[str, str], list[float]] = {(phase.region, phase.method): [] for phase in PHASES}
    for _ in itertools.islice(play(brain, Chords(), seed), 5):
        twin = Brain.from_checkpoint(brain.checkpoint())
        twin.signals["observation"] = seen = copy.copy(brain.signals["observation"])
        seen.tick += 1
        for phase in PHASES:
            inputs = [seen, *(brain.signals[read.topic] for read in phase.reads)]
            start = time.process_time()
            run_phase(phase, twin.regions[phase.region], inputs)
            times[phase.region, phase.method].append(1000 * (time.process_time() - start))
    ms = {key: float(np.median(each)) for key, each in times.items()}
    start = time.process_time()
    twin.regions["serial_decision"].practise()
    practice = 1000 * (time.process_time() - start)
    context = sum(ms[key] for key in ms if key[1] in ("perceive", "remember", "foresee"))
    decide = ms["serial_decision", "decide"]
    return Costs(
        context + ms["parallel_decision", "act"],
        context + decide + ms["belief_network", "command"],
        decide + ms["serial_decision", "learn"] + practice,
    )


def _steps(brain: Brain, seed: int, ticks: int, *, reverse: bool = False) -> list[Step]:
    env = Chords()
    env.reversed = reverse
    return list(itertools.islice(play(brain, env, seed), ticks))


def _curves(steps: list[Step]) -> Any:
    pairs = [(step.reward, step.info["driver"] == Source.HABIT) for step in steps]
    return np.reshape(pairs, (-1, WINDOW, 2)).mean(axis=1)


def run(plan: Plan) -> Result:
    """Practise with the habit and without it; then kill the teacher, or reverse the reward."""
    rows: dict[str, list[Any]] = {}
    for seed in plan.seeds(5):
        brain = brain_for(Chords(), seed)
        teacher = brain_for(Chords(), seed)
        teacher.leave_out("parallel_decision")
        curves = {"with the habit": _curves(_steps(brain, seed, PRACTICE))}
        curves["without"] = _curves(_steps(teacher, seed, PRACTICE))
        alone, told = (Brain.from_checkpoint(brain.checkpoint()) for _ in range(2))
        told.forget_rewards()
        curves[TOLD] = _curves(_steps(told, seed, RELEARNING, reverse=True))
        alone.leave_out("serial_decision")
        curves["teacher killed"] = _curves(_steps(alone, seed, JUDGED))
        rows.setdefault("costs", []).append((costs(brain, seed), costs(teacher, seed)))
        curves["reversed"] = _curves(_steps(brain, seed, WINDOW if plan.quick else RELEARNING, reverse=True))
        for name, curve in curves.items():
            rows.setdefault(name, []).append(curve)
    (to_habit, _, serial), (_, to_deliberate, serial_alone) = (
        np.mean(rows.pop("costs"), axis=0).round(3).tolist()
    )
    means = {name: np.mean(each, axis=0) for name, each in rows.items()}
    table: dict[str, dict[str, Any]] = {
        name: {
            "reward": mean(curve[-JUDGED // WINDOW :, 0]),
            "habit drove": mean(curve[-JUDGED // WINDOW :, 1]),
        }
        for name, curve in means.items()
        if name != "reversed"
    }
    table["with the habit"] |= {"ms to the command": to_habit, "ms of serial work": serial}
    table["without"] |= {"ms to the command": to_deliberate, "ms of serial work": serial_alone}
    for name, window in (("just after the reversal", 0), ("at the reversal's end", -1))[: 2 - plan.quick]:
        table[name] = dict(zip(("reward", "habit drove"), map(mean, means["reversed"][window]), strict=True))
    figure, axes = panels(2)
    whole = np.concatenate([means["with the habit"], means["reversed"]])
    for column, (panel, title) in enumerate(
        zip(axes, ("Reward a tick", "Share of ticks that the habit drove"), strict=True)
    ):
        for label, curve, start in (
            ("with the habit", whole, 0),
            ("without", means["without"], 0),
            ("teacher killed", means["teacher killed"], PRACTICE),
            (TOLD, means[TOLD], PRACTICE),
        ):
            panel.plot(start + WINDOW * np.arange(1, len(curve) + 1), curve[:, column], label=label)
        panel.axvline(PRACTICE, color="0.6", linestyle=":")
        panel.set(title=title, xlabel="tick; the reward is reversed at the dotted line", ylim=(-0.03, 1.03))
    axes[0].legend()
    return Result(table, figure)
