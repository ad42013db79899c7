"""The `safety` section of the robot file."""

from __future__ import annotations

from pydantic import Field

from sapience_ros.brain.shapes import Strict


class StopZone(Strict):
    """A ring around a round base."""

    sensor: str = Field(description="The `laser_scan` sensor that watches the zone.")
    radius_m: float = Field(gt=0, description="From the centre of turning to the robot's rim.")
    margin_m: float = Field(0.05, ge=0, description="The zone's width beyond the rim.")
    lidar_x_m: float = Field(0.0, description="How far ahead of the centre the lidar sits.")
    lidar_yaw: float = Field(0.0, description="Where the scan's zero angle points, in rad from ahead.")
    recovery_s: float = Field(10.0, ge=0, description="The longest that the robot tries to free itself.")


class Safety(Strict):
    """The rules that `reflex` enforces, beside the motors' own limits."""

    stop_zone: StopZone | None = Field(None, description="Where a protective stop is made.")
    teleop_hold_s: float = Field(0.4, gt=0, le=2, description="How long one teleop message drives.")
