"""The subcommands that list, pin and go back to checkpoints."""

from typing import Annotated

import typer

from sapience_ros.brain.checkpoint.format import read_checkpoint
from sapience_ros.cli.arguments import CHECKPOINT_HELP, Folder, Which
from sapience_ros.runs import pins
from sapience_ros.runs.best import BEST
from sapience_ros.runs.folder import NEWEST, RunFolder


def checkpoints(folder: Folder) -> None:
    """List a run's checkpoints: the last few, the best and the pinned ones."""
    run = RunFolder(folder)
    run.require_checkpoint()
    notes = {str(run.ticks()): NEWEST, BEST: str(run.best.score() or "")}
    for name, path in run.named().items():
        print(f"{name:<20} tick {read_checkpoint(path).manifest.ticks:<10,} {notes.get(name, '')}".rstrip())


def pin(
    folder: Folder, name: Annotated[str, typer.Argument(help="What to call it.")], checkpoint: Which = NEWEST
) -> None:
    """Keep a checkpoint for good, under a name. The run may be going on."""
    print(f"Pinned: {pins.pin(RunFolder(folder), name, checkpoint)}")


def restore(folder: Folder, checkpoint: Annotated[str, typer.Argument(help=CHECKPOINT_HELP)]) -> None:
    """Go back: the next run carries on from an earlier checkpoint. The newest is pinned first."""
    kept = pins.restore(RunFolder(folder), checkpoint)
    print(f"The next run carries on from {checkpoint}. The brain that was newest is pinned as {kept.stem}.")
