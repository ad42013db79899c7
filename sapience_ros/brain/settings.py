"""Each region's settings, declared once. They give the validation and the reference table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, model_validator

from sapience_ros.brain.shapes import Strict

# These shape a region as it is built. Every other setting may change while it runs.
FIXED = {
    "active", "radius", "capacity", "parent_capacity", "sharpness", "recalled", "imagined", "trusted_error",
    "curiosity", "taps", "cells", "hindsight", "dopamine", "replay_ticks", "layers", "places",
}  # fmt: skip


class BeliefSettings(Strict):
    """The belief network."""

    active: int = Field(8, ge=3, le=32, description="Kernels in each node's belief.")
    radius: float = Field(1.0, ge=0.1, le=10, description="Scales every kernel's radius.")
    capacity: float = Field(1.0, gt=0, le=4, description="Scales the kernels that a leaf can hold.")
    parent_capacity: int = Field(128, ge=8, le=1024, description="Kernels that a parent can hold.")
    sharpness: float = Field(1.0, gt=0, le=10, description="How fast likelihood falls with distance.")
    prior_weight: float = Field(0.03, ge=0, le=1, description="The prior's exponent in published beliefs.")
    kmer_rate: float = Field(0.002, ge=0, le=0.5, description="kMER's step, as a share of the radius.")
    plastic_s: float = Field(
        1000.0, gt=0, le=1e6, description="After this long, kMER's step falls with the square of age."
    )
    reuse_after_s: float = Field(
        500.0, ge=0, le=1e6, description="A full node reuses a kernel idle for this long."
    )
    recalled: int = Field(8, ge=0, le=256, description="Old ticks encoded afresh each tick.")
    imagined: int = Field(64, ge=0, le=1024, description="The most steps imagined each tick.")
    trusted_error: float = Field(
        0.3,
        ge=0,
        le=1,
        description="Imagine only where the model misses a smaller share of the variance.",
    )
    curiosity: Literal["fading", "information_gain"] = Field(
        "fading", description="Whether information gain is scaled by a novelty that fades with visits."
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
    learning_rate: float = Field(0.5, ge=0, le=10, description="The predictor's step.")


class WorkingSettings(Strict):
    """Working memory."""

    cells: int = Field(1, ge=0, le=16, description="Cells, each with its own gate.")
    hindsight: bool = Field(
        True,
        description="Store in the first cell what has predicted reward. Dopamine trains the other gates.",
    )


class SerialSettings(Strict):
    """The serial decision maker."""

    dopamine: Literal["td", "pvlv"] = Field("td", description="The model of reward prediction error.")
    period_s: float = Field(
        0.0, ge=0, le=10, description="Choose and replay only this often, and hold the choice between."
    )
    softmax_gain: float = Field(
        0.0, ge=0, le=1000, description="Above 0, options are drawn from a softmax, and not probed."
    )
    dense_horizon_s: float = Field(
        4.0,
        ge=0.1,
        le=1000,
        description="How far ahead reward counts, when most steps are informative.",
    )
    sparse_horizon_s: float = Field(
        30.0, ge=0.1, le=1000, description="How far ahead reward counts otherwise."
    )
    trace_s: float = Field(1.0, ge=0.01, le=100, description="How far back a surprise reaches in one sweep.")
    critic_rate: float = Field(0.05, ge=0, le=0.5, description="The critic's step.")
    actor_rate: float = Field(0.015, ge=0, le=0.5, description="The actor's step.")
    settling_s: float = Field(
        250.0, gt=0, le=1e6, description="Both steps fall halfway to their final size in this time."
    )
    settled_share: float = Field(0.2, ge=0, le=1, description="Their final size, as a share of the first.")
    impatience: float = Field(
        1.0, ge=0, le=100, description="The actor's extra weight on a dense reward now."
    )
    replay_ticks: int = Field(20_000, ge=100, le=1_000_000, description="The most ticks kept for replay.")
    stretches: int = Field(10, ge=0, le=200, description="Random stretches of 32 steps replayed each tick.")
    spans_s: float = Field(
        10.0, gt=0, le=1e6, description="Exploratory spans fall to a quarter in this time."
    )
    fewest_spans: float = Field(
        0.0005, ge=0, le=1, description="The share of time that spans never fall below."
    )
    probes_s: float = Field(
        200.0, gt=0, le=1e6, description="Noisy probing ticks fall to a half in this time."
    )
    fewest_probes: float = Field(
        0.3, ge=0, le=1, description="The share of ticks that probes never fall below."
    )


class ParallelSettings(Strict):
    """The parallel decision memory."""

    learning_rate: float = Field(0.1, ge=0, le=1, description="The habit's step.")
    confidence: float = Field(
        0.8, gt=0, le=1, description="The agreement with its teacher at which the habit drives."
    )
    confidence_alone: float = Field(
        0.4, gt=0, le=1, description="The same while the teacher is silent, once the habit is practised."
    )
    practice_s: float = Field(300.0, ge=0, le=1e6, description="The lessons that make it practised.")


class BehaviorSettings(Strict):
    """Behaviour memory."""

    layers: int = Field(4, ge=1, le=8, description="Layers, each at half the rate of the one below.")
    places: int = Field(
        1024, ge=16, le=4096, description="Places of the first layer; half as many in the next."
    )
    patience_s: float = Field(
        30.0, gt=0, le=1e6, description="Give a goal up after this long with no progress."
    )


PAPER: dict[str, dict[str, Any]] = {
    "belief_network": {"curiosity": "information_gain", "recalled": 0, "imagined": 0, "delay_s": 0},
    "working_memory": {"hindsight": False},
    "serial_decision": {"dopamine": "pvlv", "stretches": 0},
}


class Settings(Strict):
    """The `brain` section of the robot file."""

    profile: Literal["default", "paper"] = Field(
        "default", description="`paper` changes the defaults to the architecture as it was published."
    )
    rest_after_s: float | None = Field(
        150.0,
        gt=0,
        le=1e6,
        description="Rest after being flawless for this long. `null` never rests.",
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
            region, key = path.split(".")
            values[region][key] = value
        return Settings.model_validate(values)

    @model_validator(mode="before")
    @classmethod
    def _under_the_profile(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("profile") != "paper":
            return values
        given = {name: values.get(name) or {} for name in PAPER}
        regions = {name: PAPER[name] | own for name, own in given.items() if isinstance(own, dict)}
        return {"rest_after_s": None} | values | regions
