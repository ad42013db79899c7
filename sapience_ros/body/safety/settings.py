"""The `safety` section of the robot file."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import Field, model_validator

from sapience_ros.body.safety.footprint import Disc, Footprint, Polygon
from sapience_ros.brain.shapes import Strict

Metres = Annotated[float, Field(ge=-100, le=100)]

DEFAULT_BRAKING = 1.0


class StopZone(Strict):
    """The ground that a base must keep clear: a margin around it, and its way to a standstill."""

    sensor: str = Field(description="The `laser_scan` sensor that watches the zone.")
    radius_m: float | None = Field(None, gt=0, description="For a round base: from the centre to the rim.")
    footprint: list[tuple[Metres, Metres]] | None = Field(
        None,
        min_length=3,
        max_length=32,
        description="For any other: the corners `[x, y]` in order, in m from the centre of turning.",
    )
    margin_m: float = Field(0.05, ge=0, description="The zone's least width beyond the rim.")
    braking: float | None = Field(
        None,
        gt=0,
        description="How hard the base surely brakes, in m/s². "
        f"By default {DEFAULT_BRAKING:g}, or the base's own `acceleration` if that is less.",
    )
    turn_unseen: bool = Field(False, description="Let corners swing where the lidar's field of view ends.")
    lidar_x_m: float = Field(0.0, description="If not 0, it replaces the `x_m` of the mount that TF gives.")
    lidar_yaw: float = Field(0.0, description="If not 0, it replaces the `yaw` of the mount that TF gives.")
    recovery_s: float = Field(10.0, ge=0, description="The longest that the robot tries to free itself.")

    def shape(self) -> Footprint:
        """Return the base's outline."""
        return Disc(self.radius_m) if self.radius_m else Polygon(self.footprint or [])

    @model_validator(mode="after")
    def _has_one_outline(self) -> StopZone:
        if (self.radius_m is None) == (self.footprint is None):
            raise ValueError("give either radius_m or footprint")
        if self.footprint and (
            len(set(self.footprint)) < 3 or not self.shape().distances(np.zeros(1, complex))[0] < 1e-9
        ):
            raise ValueError("footprint: the corners must go round the centre of turning, [0, 0]")
        return self


class Safety(Strict):
    """The rules that `reflex` enforces, beside the motors' own limits."""

    stop_zone: StopZone | None = Field(None, description="Where a protective stop is made.")
    teleop_hold_s: float = Field(0.4, gt=0, le=2, description="How long one teleop message drives.")
    hand_back_s: float = Field(3.0, ge=1, description="How long the robot stays still after a teleop stop.")
