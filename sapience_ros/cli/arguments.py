"""The arguments that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

ROBOT_HELP = "A robot file, or the name of a shipped one."
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")]
Out = Annotated[
    Path | None,
    typer.Option(help="The run's folder; a brain there is resumed. [default: under runs/]"),
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**31 - 1, help="The seed of a new brain and of the simulator.")
]
Attempts = Annotated[int, typer.Option(min=1, help="How many fresh attempts to judge it on.")]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
Namespace = Annotated[str, typer.Option(help="The namespace of the brain's topics.")]
Gazebo = Annotated[bool, typer.Option("--gazebo", help="Use Gazebo as the simulator.")]
Viewer = Annotated[bool, typer.Option("--viewer", help="Open MuJoCo's viewer on the simulator.")]
SimTime = Annotated[bool, typer.Option("--use-sim-time", help="Follow /clock.")]
CHECKPOINT_HELP = "Which brain: newest, best, the name of a pin, or a checkpoint's tick."
Which = Annotated[str, typer.Option(metavar="NAME", help=CHECKPOINT_HELP)]
Armed = Annotated[bool, typer.Option("--armed", help="Let the robot move from the start.")]
OfFrozen = Annotated[bool, typer.Option("--frozen", help="Take the folder's last frozen run instead.")]
