"""The subcommands that list, pin, go back to and export checkpoints."""

from pathlib import Path
from typing import Annotated

import typer

from sapience_ros.brain.checkpoint.format import read_checkpoint
from sapience_ros.brain.errors import SapienceError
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


def export(
    folder: Folder,
    onnx: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
    checkpoint: Which = NEWEST,
) -> None:
    """Write the habit as one file, for use without this package."""
    from sapience_ros.brain.brain import Brain
    from sapience_ros.runs.export import export_onnx

    if onnx.suffix != ".onnx":
        raise SapienceError(f"--onnx: the file's name must end in .onnx, and {onnx.name!r} does not")
    agreement = export_onnx(Brain.from_checkpoint(RunFolder(folder).checkpoint(checkpoint)), onnx)
    print(
        f"Wrote {onnx}. The habit's agreement with its teacher is {agreement:.2f}; a brain drives from 0.8."
    )
