"""What a graph is started with. Each option is a ROS parameter of every node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, ValidationError, model_validator

from sapience_ros.brain.errors import SapienceError, explain, nearest
from sapience_ros.brain.shapes import Strict
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.runs.folder import NEWEST

REFUSED = 2  # the exit code of a node that a respawn would not help
LAUNCHER = "SAPIENCE_LAUNCHER_PID"  # lets a node tell that its launcher died while it was still loading
# A node's place here is its number on the wire.
NODES = (
    "senses", "belief_network", "sequential_memory", "working_memory", "parallel_decision",
    "serial_decision", "reflex", "behavior_memory", "simulator",
)  # fmt: skip


class Options(Strict):
    """The same for all the nodes of one graph."""

    robot: str = Field("", description="The robot file: a path, or the name of a shipped one.")
    out: str = Field("", description="The run's folder. By default runs/ROBOT.")
    seed: int = Field(0, ge=0, description="The seed of a new brain and of the simulator.")
    armed: bool = Field(False, description="Let the robot move from the start.")
    frozen: bool = Field(False, description="Only act: learn nothing, and write nothing in the run's folder.")
    checkpoint: str = Field(NEWEST, description="The brain of a frozen run: newest, best, a pin or a tick.")
    lockstep: bool = Field(False, description="Tick as fast as the simulator goes, not in real time.")
    lockstep_wait_s: float = Field(30.0, gt=0, description="How long a tick waits for a missing answer.")
    ticks: int = Field(0, ge=0, description="Stop after this many ticks; 0 for never.")
    attempts: int = Field(0, ge=0, description="Stop after this many attempts; 0 for never.")
    without: str = Field("", description="Regions that are not started, separated by commas.")
    replace: str = Field(
        "", description="Regions played by your classes, as region=module:Class, with commas."
    )
    remote: str = Field("", description="Regions that run on a workstation, separated by commas.")
    gazebo: Literal["off", "headless", "gui"] = Field("off", description="Whether the simulator is Gazebo.")
    viewer: bool = Field(False, description="Open MuJoCo's viewer on the simulator.")
    checkpoint_s: float = Field(60.0, gt=0, description="Seconds between checkpoints.")
    launch_id: str = Field("", description="Lets a node tell its own run from any other.")

    @model_validator(mode="before")
    @classmethod
    def _name_as_text(cls, values: Any) -> Any:
        """Take `-p checkpoint:=5000`, which ROS hands over as a number."""
        ticks = values.get("checkpoint") if isinstance(values, dict) else None
        return values | {"checkpoint": str(ticks)} if type(ticks) is int else values

    @model_validator(mode="after")
    def _parts_agree(self) -> Options:
        if self.checkpoint != NEWEST and not self.frozen:
            raise ValueError(
                "checkpoint: it is for a frozen run; to learn on from one, use `sapience restore`"
            )
        if self.frozen and self.remote:
            raise ValueError(
                "remote: a frozen brain runs whole on the robot; copy the workstation's remote/ there"
            )
        return self

    def regions(self) -> list[str]:
        """Return the regions that are started."""
        return [name for name in REGIONS if name not in _regions("without", _items(self.without))]

    def local_regions(self) -> list[str]:
        """Return those of them that run on the robot."""
        return [name for name in self.regions() if name not in _regions("remote", _items(self.remote))]

    def region_nodes(self) -> list[str]:
        """Return those on the robot that are nodes. In a frozen run they are all inside `senses`."""
        return [] if self.frozen else self.local_regions()

    def replacements(self) -> dict[str, str]:
        """Return the class of each region that is replaced."""
        pairs = [[word.strip() for word in item.split("=")] for item in _items(self.replace)]
        if any(len(pair) != 2 for pair in pairs):
            raise SapienceError(f"replace: {self.replace!r} is not like serial_decision=my_module:MyClass")
        _regions("replace", [name for name, _ in pairs])
        return {pair[0]: pair[1] for pair in pairs}


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _regions(option: str, names: list[str]) -> list[str]:
    for name in set(names) - REGIONS.keys():
        raise SapienceError(f"{option}: no region {name!r}; {nearest(name, REGIONS)}")
    return names


def parse_options(values: Mapping[str, Any]) -> Options:
    """Return the options that some parameters or launch arguments stand for."""
    try:
        return Options.model_validate(values)
    except ValidationError as error:
        raise SapienceError(explain(error, Options)) from None
