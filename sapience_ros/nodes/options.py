"""What a graph is started with. Each option is a ROS parameter of every node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError

from sapience_ros.brain.errors import SapienceError, explain, nearest
from sapience_ros.brain.shapes import Strict
from sapience_ros.brain.wiring import REGIONS

REFUSED = 2  # the exit code of a node that a respawn would not help
NODES = ("senses", *REGIONS, "reflex", "simulator")


class Options(Strict):
    """The same for all the nodes of one graph."""

    robot: str = Field("", description="The robot file: a path, or the name of a shipped one.")
    out: str = Field("", description="The run's folder. By default runs/ROBOT.")
    seed: int = Field(0, ge=0, description="The seed of a new brain and of the simulator.")
    armed: bool = Field(False, description="Let the robot move from the start.")
    lockstep: bool = Field(False, description="Tick as fast as the simulator goes, not in real time.")
    ticks: int = Field(0, ge=0, description="Stop after this many ticks; 0 for never.")
    without: str = Field("", description="Regions that are not started, separated by commas.")
    checkpoint_s: float = Field(60.0, gt=0, description="Seconds between checkpoints.")
    launch_id: str = Field("", description="Lets a respawned node tell its own launch from a new one.")

    def regions(self) -> list[str]:
        """Return the regions that are started."""
        left_out = {name.strip() for name in self.without.split(",")} - {""}
        for name in left_out - REGIONS.keys():
            raise SapienceError(f"without: no region {name!r}; {nearest(name, REGIONS)}")
        return [name for name in REGIONS if name not in left_out]


def parse_options(values: Mapping[str, Any]) -> Options:
    """Return the options that some parameters or launch arguments stand for."""
    try:
        return Options.model_validate(values)
    except ValidationError as error:
        raise SapienceError(explain(error, Options)) from None
