"""The `simulator` section of the robot file."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, model_validator

from sapience_ros.body.attempts import Span
from sapience_ros.brain.shapes import Strict


class LinkSettings(Strict):
    """What is wrong with a simulated link. By default nothing is."""

    delay_s: float = Field(0.0, ge=0, le=10, description="How late each message is.")
    jitter_s: float = Field(0.0, ge=0, le=10, description="Up to this much is added to that, or taken off.")
    loss: float = Field(0.0, ge=0, lt=1, description="The share of messages that never arrive.")
    bits: int | None = Field(None, ge=1, le=32, description="Bits for each number of a message.")


class Scatter(Strict):
    """Where a body of a MuJoCo model may start an attempt. Each range is `[lowest, highest]`."""

    x: Span = Field(description="The range of its origin along the world's x axis, in m.")
    y: Span = Field(description="The same along y.")
    yaw: Span = Field((0.0, 0.0), description="How far it is turned about the vertical, in rad.")
    gap_m: float = Field(
        0.0, ge=0, le=1000, description="The least space from it to the robot and to other scattered bodies."
    )


class Simulator(Strict):
    """The built-in world that can play a robot."""

    world: Literal["arena", "reacher", "line_follower", "pendulum", "mujoco"] = Field(description="Its name.")
    model: str | None = Field(
        None,
        description="A file, from the robot file's folder. For `mujoco`: an MJCF or URDF. "
        "For `arena`: an SDF, which [plays the robot in Gazebo](gazebo.md#your-own-model).",
    )
    floating: bool = Field(False, description="Free the model's root, and put a floor under it.")
    teleport: bool = Field(
        True, description="Start each attempt at a new place. Only `arena` and `mujoco` can do without."
    )
    scatter: dict[str, Scatter] = Field(
        {},
        max_length=64,
        description="For `mujoco`: bodies, by name, to [place at random](mujoco.md#scattering-bodies).",
    )
    readings_per_tick: int = Field(
        1, ge=1, le=100, description="How often `reflex` hears its sensors. In lockstep it is always once."
    )
    commands: LinkSettings = Field(LinkSettings(), description="The link from `reflex` to the motors.")
    readings: LinkSettings = Field(LinkSettings(), description="The link from the sensors.")

    @model_validator(mode="after")
    def _has_its_model(self) -> Simulator:
        if self.world == "mujoco" and not self.model:
            raise ValueError("the world mujoco needs `model`, the path of an MJCF or URDF file")
        if self.world != "mujoco" and self.floating:
            raise ValueError("floating is for the world mujoco")
        if self.world != "mujoco" and self.scatter:
            raise ValueError("scatter is for the world mujoco")
        if self.model and self.world not in ("mujoco", "arena"):
            raise ValueError("model is for the worlds mujoco and arena")
        return self
