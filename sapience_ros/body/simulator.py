"""The `simulator` section of the robot file."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, model_validator

from sapience_ros.brain.shapes import Strict


class LinkSettings(Strict):
    """What is wrong with a simulated link. By default nothing is."""

    delay_s: float = Field(0.0, ge=0, le=10, description="How late each message is.")
    jitter_s: float = Field(0.0, ge=0, le=10, description="Up to this much is added to that, or taken off.")
    loss: float = Field(0.0, ge=0, lt=1, description="The share of messages that never arrive.")
    bits: int | None = Field(None, ge=1, le=32, description="Bits for each number of a message.")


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
        if self.model and self.world not in ("mujoco", "arena"):
            raise ValueError("model is for the worlds mujoco and arena")
        return self
