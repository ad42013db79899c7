"""The brain's settings, declared once. They give the validation and the reference table."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, model_validator

from sapience_ros.brain.shapes import Strict

# These shape a region as it is built. Every other setting may change while it runs.
FIXED = {"active", "capacity", "parent_capacity", "curiosity", "taps", "cells", "layers", "places"}

# Keys that stored robot files and checkpoints may hold, and that no longer mean anything.
REMOVED = {
    "rest_after_s", "sequential_memory.learning_rate", "working_memory.hindsight",
    *(f"parallel_decision.{key}" for key in ("learning_rate", "confidence_alone", "practice_s")),
    *(f"belief_network.{key}" for key in (
        "radius", "sharpness", "prior_weight", "kmer_rate", "plastic_s", "reuse_after_s", "recalled",
        "imagined", "trusted_error",
    )),
    *(f"serial_decision.{key}" for key in (
        "dopamine", "softmax_gain", "dense_horizon_s", "sparse_horizon_s", "trace_s", "critic_rate",
        "actor_rate", "settling_s", "settled_share", "impatience", "replay_ticks", "stretches", "spans_s",
        "fewest_spans", "probes_s", "fewest_probes",
    )),
}  # fmt: skip


class BeliefSettings(Strict):
    """The belief network."""

    active: int = Field(8, ge=3, le=32, description="Kernels in the belief of each node of the tree.")
    capacity: float = Field(1.0, gt=0, le=4, description="Scales the kernels that a leaf can hold.")
    parent_capacity: int = Field(128, ge=8, le=1024, description="Kernels that a parent can hold.")
    curiosity: Literal["fading", "information_gain", "none"] = Field(
        "fading", description="What draws the robot on: places seldom visited, surprises, or only the reward."
    )
    delay_s: float | None = Field(
        None,
        ge=0,
        le=2,
        description="From a command to its effect. `null` estimates it, and 0 turns compensation off.",
    )


class SequentialSettings(Strict):
    """Sequential memory."""

    taps: int = Field(4, ge=1, le=32, description="Ticks in the delay line.")


class WorkingSettings(Strict):
    """Working memory."""

    cells: int = Field(1, ge=0, le=16, description="Cells. Each can keep four things, in 24 numbers.")


class SerialSettings(Strict):
    """The serial decision maker."""

    horizon_s: float | None = Field(
        None,
        ge=0.1,
        le=1000,
        description="How far ahead reward counts. `null` is 15 s, or 150 ticks if that is less. "
        "Shorter attempts shorten it, to no less than a third.",
    )
    exploration: float = Field(
        1.0, ge=0, le=10, description="Scales how far commands stray from the best known, while it learns."
    )
    period_s: float = Field(
        0.0, ge=0, le=10, description="Choose only this often, and hold the choice between."
    )


class ParallelSettings(Strict):
    """The parallel decision memory."""

    confidence: float = Field(
        0.8, gt=0, le=1, description="The agreement with its teacher at which the habit drives."
    )


class BehaviorSettings(Strict):
    """Behaviour memory."""

    layers: int = Field(4, ge=1, le=8, description="Layers, each at half the rate of the one below.")
    places: int = Field(
        1024, ge=16, le=4096, description="Places of the first layer; half as many in the next."
    )
    patience_s: float = Field(
        30.0, gt=0, le=1e6, description="Give a goal up after this long with no progress."
    )


PAPER = {"curiosity": "information_gain", "delay_s": 0}  # the belief network's defaults under that profile


def without_removed(values: Mapping[str, Any], prefix: str = "") -> tuple[dict[str, Any], list[str]]:
    """Return settings without the keys that have been removed, and the names of those."""
    kept, removed = {}, []
    for key, value in values.items():
        if f"{prefix}{key}" in REMOVED:
            removed.append(f"{prefix}{key}")
        elif isinstance(value, dict) and not prefix:
            kept[key], inner = without_removed(value, f"{key}.")
            removed += inner
        else:
            kept[key] = value
    return kept, removed


class Settings(Strict):
    """The `brain` section of the robot file."""

    profile: Literal["default", "paper"] = Field(
        "default", description="`paper` runs the architecture as it was published."
    )
    effort: float = Field(
        1.0, ge=0, le=20, description="Updates of every network a tick. The CPU time grows with it."
    )
    belief_network: BeliefSettings = BeliefSettings()
    sequential_memory: SequentialSettings = SequentialSettings()
    working_memory: WorkingSettings = WorkingSettings()
    serial_decision: SerialSettings = SerialSettings()
    parallel_decision: ParallelSettings = ParallelSettings()
    behavior_memory: BehaviorSettings = BehaviorSettings()

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """Return these settings with new values for some `region.key`, or raise `ValidationError`."""
        values = self.model_dump()
        for path, value in changes.items():
            region, _, key = path.rpartition(".")
            (values[region] if region else values)[key] = value
        return Settings.model_validate(values)

    @model_validator(mode="before")
    @classmethod
    def _as_stored(cls, values: Any) -> Any:
        """Drop the keys that have been removed, with one warning, and apply the profile."""
        if not isinstance(values, dict):
            return values
        values, removed = without_removed(values)
        if removed:
            warnings.warn(
                f"these brain settings no longer exist, and are ignored: {', '.join(removed)}", stacklevel=1
            )
        if values.get("profile") == "paper" and isinstance(own := values.get("belief_network") or {}, dict):
            values = {"effort": 0} | values | {"belief_network": PAPER | own}
        return values
