"""Dopamine in Pavlov's setting: `dopamine` has Schultz's three traces, and `conditioning` PVLV in full."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from sapience_ros.brain.brain import Brain
from sapience_ros.brain.learning.readout import Context
from sapience_ros.brain.serial_decision import PaperDecision
from sapience_ros.brain.serial_decision.dopamine import TemporalDifference, Transition
from sapience_ros.brain.serial_decision.pvlv import LVE, NOTHING, Pvlv
from sapience_ros.experiments.trial import Plan, Result, Table, mean, panels

BEFORE, WAIT, AFTER = 3, 5, 3  # steps of a trial that are shown before the cue, to the reward, and after
LONGEST_WAIT = 10
MODELS = {"TD": "td", "PVLV": "pvlv"}


def _watcher(views: Discrete | MultiDiscrete, model: str, seed: int) -> Brain:
    settings = {"profile": "paper", "serial_decision": {"horizon_s": 1.0}}
    brain = Brain.for_spaces(views, Discrete(1), seed, settings)
    if model == "td":
        brain.regions["serial_decision"] = PaperDecision(brain.anatomy, TemporalDifference())
    return brain


class Subject:
    """A whole brain that can only watch. It sees a cue and the time since the cue came on."""

    def __init__(self, model: str, seed: int) -> None:
        views = MultiDiscrete([2, LONGEST_WAIT + 2])
        self.brain = _watcher(views, model, seed)
        self.random = np.random.default_rng(seed)

    def trial(self, wait: int = WAIT, *, cued: bool = True, reward: float = 1.0) -> list[float]:
        """Return the dopamine on each step. The cue comes at no set time, and lasts until the reward."""
        steps = [([0, 0], 0.0)] * (BEFORE + int(self.random.geometric(1 / 15)))
        steps += [([cued, cued * (1 + time)], reward * (time == wait)) for time in range(wait + 1)]
        trace = [self._see(*step) for step in steps + [([0, 0], 0.0)] * AFTER]
        return trace[-(BEFORE + wait + 1 + AFTER) :]

    def _see(self, view: list[int], reward: float) -> float:
        self.brain.step(view, reward)
        return float(self.brain.signals["choice"].dopamine)


def dopamine(plan: Plan) -> Result:
    """Give a reward with no cue, a reward after a cue, and the cue alone, after 200 trials of training."""
    table: Table = {}
    figure, axes = panels(3, 2)
    for row, (name, model) in enumerate(MODELS.items()):
        subject = Subject(model, 1000)
        for _ in range(200):
            subject.trial()
        subject.brain.learning = False
        traces = {
            "unpredicted": subject.trial(cued=False),
            "predicted": subject.trial(),
            "omitted": subject.trial(reward=0.0),
        }
        for panel, (kind, trace) in zip(axes[3 * row :], traces.items(), strict=False):
            table[f"{name}, {kind}"] = {
                "at the cue": round(trace[BEFORE], 2),
                "when the reward is due": round(trace[BEFORE + WAIT], 2),
            }
            panel.bar(np.arange(len(trace)) - BEFORE, trace, color=f"C{row}")
            panel.set(
                title=f"{name}: {kind}", ylim=(-1.1, 1.1), xlabel="steps from the cue", ylabel="dopamine"
            )
            panel.axvline(WAIT, color="0.6", linestyle=":")
    return Result(table, figure)


class Pavlov:
    """PVLV alone, on one input for each cue."""

    CUES = "ABX"

    def __init__(self) -> None:
        self.pvlv = Pvlv(len(self.CUES))

    def context(self, cues: str) -> Context:
        """Return the context in which some cues are on."""
        return Context(np.arange(3, dtype=np.int32), np.array([cue in cues for cue in self.CUES], np.float32))

    def train(self, trials: Sequence[tuple[str, float]], rounds: int, watched: str) -> list[float]:
        """Repeat some trials, and return a cue's learned value after each round, from -1 to 1."""
        values = []
        for _ in range(rounds):
            for cues, reward in trials:
                self.pvlv.release(Transition(self.context(cues), self.context(cues), reward, 0, 0, 1, True))
            values.append(2 * float(self.pvlv.values(self.context(watched))[LVE] - NOTHING))
        return values


def _phenomena() -> dict[str, tuple[list[float], list[float]]]:
    """Return each one's curve, and its control's."""
    plain, blocked, control, inhibited, excited = (Pavlov() for _ in range(5))
    acquired = plain.train([("A", 1)], 150, "A"), Pavlov().train([("A", 0)], 150, "A")
    for subject in (blocked, inhibited, excited):
        subject.train([("A", 1)], 150, "A")
    return {
        "acquisition": acquired,
        "extinction": (plain.train([("A", 0)], 150, "A"), excited.train([("A", 1)], 150, "A")),
        "blocking": (blocked.train([("AB", 1)], 150, "B"), control.train([("AB", 1)], 150, "B")),
        "conditioned inhibition": (
            inhibited.train([("A", 1), ("AX", 0)], 150, "X"),
            excited.train([("A", 1), ("AX", 1)], 150, "X"),
        ),
    }


def _chain(model: str) -> list[float]:
    """Return the dopamine on entering each state of a corridor that ends in a reward, once trained."""
    brain, random, trace = (
        _watcher(Discrete(7), model, 1000),
        np.random.default_rng(0),
        [],
    )
    for _ in range(150):
        for state in itertools.chain([0] * int(random.geometric(1 / 15)), range(1, 7)):
            brain.step(state, float(state == 6))
            trace.append(brain.signals["choice"].dopamine)
    return trace[-6:]


def conditioning(plan: Plan) -> Result:
    """Show four phenomena beside their controls, and then a variable delay and a chain beside TD."""
    table: Table = {}
    figure, axes = panels(3, 2)
    for panel, (name, (curve, control)) in zip(axes, _phenomena().items(), strict=False):
        table[name] = {"cue's value": round(curve[-1], 2), "control": round(control[-1], 2)}
        panel.plot(curve, label=name)
        panel.plot(control, "--", color="0.5", label="control")
        panel.set(xlabel="trial", ylabel="the cue's learned value", ylim=(-1, 1.1))
        panel.legend()
    for name, model in MODELS.items():
        subject = Subject(model, 1000)
        traces = [subject.trial(int(subject.random.integers(2, LONGEST_WAIT))) for _ in range(150)][-40:]
        table[f"variable delay, {name}"] = {
            "at the cue": mean([trace[BEFORE] for trace in traces], 2),
            "deepest dip while waiting": mean([min(trace[BEFORE + 1 : -AFTER - 1]) for trace in traces], 2),
        }
        axes[4].plot(
            np.arange(-BEFORE, len(longest := max(traces, key=len)) - BEFORE), longest, "o-", label=name
        )
        table[f"chain, {name}"] = {"at the cue": round((chain := _chain(model))[0], 2)}
        axes[5].plot(range(1, 7), chain, "o-", label=name)
    axes[4].set(title="A variable delay: a late reward", xlabel="steps from the cue", ylabel="dopamine")
    axes[5].set(title="A chain: reward in state 6", xlabel="state", ylabel="dopamine")
    axes[4].legend()
    return Result(table, figure)
