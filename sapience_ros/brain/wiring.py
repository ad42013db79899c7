"""The wiring table, which both runtimes read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sapience_ros.brain import signals
from sapience_ros.brain.behavior_memory import BehaviorMemory
from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.parallel_decision import ParallelDecision
from sapience_ros.brain.region import Region
from sapience_ros.brain.sequential_memory import SequentialMemory
from sapience_ros.brain.serial_decision import PaperDecision, SerialDecision
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.signals import Signal, Source
from sapience_ros.brain.working_memory import WorkingMemory


class Input(NamedTuple):
    """A topic that a phase reads, as it was `lag` ticks ago."""

    topic: str
    lag: int = 0


class Phase(NamedTuple):
    """A method of a region. Its arguments are the observation and then `reads`; it returns `writes`."""

    region: str
    method: str
    reads: tuple[Input, ...]
    writes: tuple[str, ...]


REGIONS: dict[str, type[Region]] = {
    "belief_network": BeliefNetwork,
    "sequential_memory": SequentialMemory,
    "working_memory": WorkingMemory,
    "parallel_decision": ParallelDecision,
    "serial_decision": SerialDecision,
    "behavior_memory": BehaviorMemory,
}

TOPICS: dict[str, type[Signal]] = {
    "observation": signals.Observation,
    "belief": signals.Belief,
    "foresight": signals.Foresight,
    "likelihood": signals.Likelihood,
    "curiosity": signals.Curiosity,
    "history": signals.History,
    "trend": signals.Trend,
    "prediction": signals.Prediction,
    "cells": signals.Cells,
    "pursuit": signals.MotorCommand,
    "habit": signals.MotorCommand,
    "choice": signals.Choice,
    "deliberate": signals.MotorCommand,
    "model": signals.Weights,
    "lessons": signals.Lessons,
    "executed": signals.Executed,
}

# The scalars that also have a `plot/NAME` topic of their own: for each signal, NAME and the field.
PLOTS = {
    "observation": {"reward": "reward"},
    "curiosity": {"curiosity": "reward"},
    "foresight": {"delay": "delay"},
    "pursuit": {"goal_progress": "confidence"},
    "prediction": {"prediction_error": "error"},
    "habit": {"confidence": "confidence"},
    "choice": {"dopamine": "dopamine", "value": "value"},
    "executed": {"source": "source"},
}

BIDS = {Source.GOAL: "pursuit", Source.HABIT: "habit", Source.DELIBERATE: "deliberate"}

_CONTEXT = Input("belief"), Input("foresight"), Input("history"), Input("cells"), Input("trend")

# In an order that satisfies every input of lag 0.
PHASES = (
    Phase("behavior_memory", "pursue", (), ("pursuit",)),
    Phase("belief_network", "perceive", (Input("prediction", 1),), ("belief", "likelihood", "curiosity")),
    Phase("sequential_memory", "track", (Input("foresight", 1),), ("trend",)),
    Phase("sequential_memory", "remember", (Input("likelihood"),), ("history", "prediction")),
    Phase("working_memory", "hold", (Input("belief", 1), Input("trend"), Input("lessons", 1)), ("cells",)),
    Phase("belief_network", "foresee", (Input("cells"), Input("trend")), ("foresight",)),
    Phase("parallel_decision", "act", (*_CONTEXT, Input("choice", 1)), ("habit",)),
    Phase("serial_decision", "decide", _CONTEXT, ("choice",)),
    Phase("belief_network", "command", (Input("choice"),), ("deliberate",)),
    Phase("parallel_decision", "learn", (Input("choice", 1), Input("lessons", 1)), ()),
    Phase("serial_decision", "learn", (Input("curiosity"), Input("model", 1)), ("lessons",)),
    Phase("belief_network", "reflect", (), ("model",)),
    Phase("behavior_memory", "learn", (), ()),
)


def region_class(name: str, settings: Settings) -> type[Region]:
    """Return the class that plays a region under a profile."""
    return PaperDecision if (name, settings.profile) == ("serial_decision", "paper") else REGIONS[name]


def run_phase(phase: Phase, region: Region, inputs: Sequence[Signal]) -> dict[str, Signal]:
    """Run a phase on the observation and its other inputs, and return what it writes, by topic.

    The outputs get the observation's tick, and are stale if anything from this tick was.
    """
    result = getattr(region, phase.method)(*inputs)
    if not phase.writes:
        return {}
    outputs, stale = (result,) if isinstance(result, Signal) else result, inputs[0].stale
    for position, (_, lag) in enumerate(phase.reads, 1):
        stale |= inputs[position].stale and not lag
    for signal in outputs:
        signal.tick, signal.stale = inputs[0].tick, stale
    return dict(zip(phase.writes, outputs, strict=True))


def written_by(region: str) -> list[str]:
    """Return the topics that a region writes."""
    return [topic for phase in PHASES if phase.region == region for topic in phase.writes]


def restore_signals(checkpoint: Checkpoint, signals: Mapping[str, Signal]) -> None:
    """Fill those of `signals` that the regions in a checkpoint last wrote."""
    for region in REGIONS.keys() & checkpoint.parts.keys():
        for topic in signals.keys() & written_by(region):
            checkpoint.restore_signal(region, topic, signals[topic])


def read_by(region: str) -> list[str]:
    """Return the topics that a region reads, beside the observation."""
    return sorted({read.topic for phase in PHASES if phase.region == region for read in phase.reads})


def readers(topic: str) -> set[str]:
    """Return the nodes that read a topic."""
    regions = {region for region in REGIONS if topic in ("observation", *read_by(region))}
    reflex = {"reflex"} if topic in ("observation", *BIDS.values()) else set()
    return regions | reflex | ({"senses"} if topic in ("executed", "ready") else set())
