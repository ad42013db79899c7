"""The folder of a run: its task, its checkpoints, its journal and its report."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import find_robot, load_robot, robot_of, with_model
from sapience_ros.brain.checkpoint.format import (
    FORMATS,
    Checkpoint,
    Manifest,
    format_of,
    read_checkpoint,
    replacing,
    write_checkpoint,
)
from sapience_ros.brain.checkpoint.migrations import migrated, open_checkpoint
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.spaces import ActionSpace
from sapience_ros.runs.best import BEST, Best
from sapience_ros.runs.eras import note_break, note_reward
from sapience_ros.runs.fitting import Fitting
from sapience_ros.runs.matching import reward_text

KEPT_CHECKPOINTS = 3
NEWEST = "newest"


def new_manifest(robot: Robot, seed: int) -> Manifest:
    """Return the manifest of a robot's brain before its first tick."""
    shape = robot.shape()
    actions = ActionSpace.of_levels(len(shape.motors))
    terms = [term.model_dump(mode="json", exclude_defaults=True) for term in robot.reward.terms.values()]
    return Manifest(
        ticks=0,
        seed=seed,
        shape=shape,
        settings=robot.brain,
        actions=actions,
        reward=reward_text(terms),
        robot=robot.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude={"brain", "simulator"}
        ),
    )


def default_folder(task: str, *, simulated: bool, namespace: str = "sapience") -> Path:
    """Return where a run goes when the user does not say. A simulation never shares a real robot's."""
    robot = [part for part in namespace.split("/") if part and part != "sapience"]
    return Path("runs", "-".join([*robot, Path(task).stem, *(["sim"] if simulated else [])]))


def unused_folder(name: str) -> Path:
    """Return a folder for a run that must start from scratch."""
    paths = (Path("runs", f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


def side_folder(path: Path) -> Path:
    """Return where the frozen runs of a folder keep their own files, under ROS's home."""
    home, path = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser(), path.resolve()
    return home / "sapience" / f"{path.name[:50]}-{hashlib.sha256(bytes(path)).hexdigest()[:12]}"


def _misfit(place: Path, conflict: str, remedy: str) -> SapienceError:
    return SapienceError(f"the brain in {place} does not fit: {conflict}. Undo that, or {remedy}")


class Start(NamedTuple):
    """The brain that a run begins with. If that was carried over, also the one from before, and why."""

    checkpoint: Checkpoint
    before: Checkpoint | None = None
    changes: str = ""


class RunFolder:
    """Where everything about one brain is kept. A `frozen` run only reads it, and writes in `own`."""

    def __init__(self, path: str | Path, *, frozen: bool = False) -> None:
        self.path, self.frozen = Path(path).expanduser(), frozen
        self.own = side_folder(self.path) if frozen else self.path
        self.robot_file = self.path / "trained_with.yaml"
        self.first_robot_file = self.path / "first_trained_with.yaml"
        self.model_file = self.path / "model.txt"
        self.gym_file = self.path / "gym.txt"
        self.report = self.own / "report.html"
        self.journal = self.own / "journal"
        self.parts = self.path / "parts"
        self.remote = self.path / "remote"
        self.pins = self.path / "pins"
        self.best = Best(self.path / "checkpoints")
        self.freeze = self.path / "FROZEN"
        self.switches = self.own / "switches.json"

    @property
    def emergency_stop(self) -> Path:
        """The file of the latch. One that a frozen run left holds for a learning run, and the reverse."""
        latches = [folder / "EMERGENCY_STOP" for folder in (self.own, self.path, side_folder(self.path))]
        return next(filter(os.path.lexists, latches), latches[0])

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one run. The claim ends with the process, however that ends."""
        if self.frozen:
            self.require_checkpoint()
        (self.own if self.frozen else self.path / "checkpoints").mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.own / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise SapienceError(f"another run is using {self.path}; stop it or pick another folder") from None
        try:
            for leftover in self.own.glob("checkpoints/.*.partial"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def checkpoints(self) -> list[Path]:
        """Return the checkpoints, oldest first."""
        return sorted(self.path.glob(f"checkpoints/{'[0-9]' * 12}.brain"))

    def ticks(self) -> int:
        """Return how many ticks the newest checkpoint has lived, or 0 if there is none."""
        return max((int(path.stem) for path in self.checkpoints()), default=0)

    def latest(self) -> Checkpoint:
        """Return the newest checkpoint. A damaged one is an error, so nothing is lost unnoticed."""
        return self._with_remote(self._newest())

    def named(self) -> dict[str, Path]:
        """Return every checkpoint by its name: its ticks, `best`, or the name of a pin."""
        paths = {str(int(path.stem)): path for path in self.checkpoints()}
        best = {BEST: self.best.file} if self.best.file.exists() else {}
        return paths | best | {path.stem: path for path in sorted(self.pins.glob("[!.]*.brain"))}

    def checkpoint(self, name: str = NEWEST) -> Checkpoint:
        """Return the newest checkpoint, or one that `named` lists."""
        if name == NEWEST:
            return self.latest()
        self.require_checkpoint()
        if name not in (named := self.named()):
            raise SapienceError(f"{self.path} has no checkpoint {name!r}; it has {', '.join(named)}")
        return open_checkpoint(named[name])

    def require_checkpoint(self) -> None:
        """Raise unless there is a brain here."""
        if not self.checkpoints():
            raise SapienceError(f"{self.path} has no checkpoint; is it the --out folder of a run?")

    def _remote_files(self, *, older: bool) -> list[Path]:
        """Return the files of regions that ran elsewhere, in an older format or else in today's."""
        paths = sorted(self.remote.glob("*.brain"))
        return [path for path in paths if (format_of(path) in FORMATS[:-1]) == older]

    def _with_remote(self, checkpoint: Checkpoint) -> Checkpoint:
        for path in self._remote_files(older=checkpoint.manifest.format != FORMATS[-1]):
            remote = read_checkpoint(path)
            if not remote.manifest.shape.fits(checkpoint.manifest.shape):
                raise SapienceError(f"{path} is from a robot with other sensors or motors; move it away")
            checkpoint = checkpoint.joined(remote)
        return checkpoint

    def _newest(self) -> Checkpoint:
        """Return the newest checkpoint. One of an older format is imported once, and saved a tick later."""
        if (checkpoint := self._read_newest()).manifest.format == FORMATS[-1]:
            return checkpoint
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # a folder that cannot be written is imported each time
                stack.enter_context(FileLock(self.own / ".import.lock"))
            if (checkpoint := self._read_newest()).manifest.format != FORMATS[-1]:
                manifest, parts = migrated(self._with_remote(checkpoint))
                later = {"ticks": manifest.ticks + 1, "older": {}}
                checkpoint = Checkpoint(manifest.model_copy(update=later), parts)
                if not self.frozen:
                    with contextlib.suppress(OSError):
                        self.save(checkpoint)
        return checkpoint

    def _read_newest(self) -> Checkpoint:
        self.require_checkpoint()
        paths = self.checkpoints()
        try:
            return read_checkpoint(paths[-1])
        except SapienceError as error:
            then = f"go back to {paths[-2].name}" if len(paths) > 1 else "start afresh"
            raise SapienceError(f"{error}. Move it away to {then}") from None

    def save_remote(self, checkpoint: Checkpoint) -> None:
        """Write the one part of a region that runs away from the robot, on its own machine's disk."""
        self.remote.mkdir(parents=True, exist_ok=True)
        path = self.remote / f"{next(iter(checkpoint.parts))}.brain"
        if (version := format_of(path)) in FORMATS[:-1]:
            path.rename(path.with_suffix(f".format-{version}.brain"))
        write_checkpoint(path, checkpoint)

    def resume(self, new: Manifest, name: str = NEWEST) -> Checkpoint:
        """Return a checkpoint under the settings and task of `new`, or in a new folder an empty one.

        A brain whose inputs or levels would mean something else is refused.
        """
        if name != NEWEST:
            return self._fitted(self.checkpoint(name), new, self.path, "pick another checkpoint")
        if self.checkpoints():
            fitting = self._newest_fitting(new)
            if fitting.changes:
                remedy = "carry it over with `sapience train --replay`"
                raise _misfit(self.path, f"the robot file has {fitting.changes}", remedy)
            return self._with_fitted_remote(fitting.fitted(), new)
        if older := self._remote_files(older=True):
            raise SapienceError(
                f"{older[0]} is from an older release, and can be imported only with the rest of its brain; "
                "copy the robot's run folder over this one first"
            )
        return self._with_fitted_remote(Checkpoint(new, {}), new)

    def prepare(self, new: Manifest) -> Start:
        """Do as `resume`, but carry a brain over to other channels or motors. Only `adopt` saves that."""
        if not self.checkpoints():
            return Start(self.resume(new))
        fitting = self._newest_fitting(new)
        if not fitting.changes:
            return Start(self._with_fitted_remote(fitting.fitted(), new))
        before = self._with_remote(fitting.checkpoint)
        manifest, parts = Fitting(before, fitting.robot, new).fitted()
        later = manifest.model_copy(update={"ticks": before.manifest.ticks + 1})
        return Start(Checkpoint(later, parts), before, fitting.changes)

    def _fitting(self, checkpoint: Checkpoint, new: Manifest) -> Fitting:
        return Fitting(checkpoint, self._robot_of(checkpoint.manifest), new, gym=self.gym_file.exists())

    def _newest_fitting(self, new: Manifest) -> Fitting:
        if conflict := (fitting := self._fitting(self._newest(), new)).conflict():
            raise _misfit(self.path, conflict, "pick another folder")
        return fitting

    def _fitted(self, checkpoint: Checkpoint, new: Manifest, place: Path, remedy: str) -> Checkpoint:
        """Return a checkpoint that cannot be carried over, and so must fit as it is."""
        fitting = self._fitting(checkpoint, new)
        if conflict := fitting.conflict() or (fitting.changes and f"the robot file has {fitting.changes}"):
            raise _misfit(place, conflict, remedy)
        return fitting.fitted()

    def _with_fitted_remote(self, checkpoint: Checkpoint, new: Manifest) -> Checkpoint:
        for path in self._remote_files(older=False):
            checkpoint = checkpoint.joined(self._fitted(read_checkpoint(path), new, path, "move it away"))
        return checkpoint

    def _save_carried(self, carried: Checkpoint, before: Checkpoint, changes: str) -> None:
        ticks = before.manifest.ticks
        self._set_first_robot_aside()
        self.pins.mkdir(exist_ok=True)
        write_checkpoint(kept := self.pins / f"before-edit-{ticks}.brain", before)
        print(f"The robot file has {changes}. The brain from before is kept as {kept}.", file=sys.stderr)
        if self.best.file.exists():
            self.best.file.replace(self.pins / f"best-before-edit-{ticks}.brain")
        note_break(self.journal, ticks + 1, carried.manifest.reward, "other sensors or motors")
        self.save(carried)
        for path in self._remote_files(older=False):  # both brains have these, which fit only the old one
            path.replace(path.with_suffix(f".before-edit-{ticks}"))

    def _robot_of(self, manifest: Manifest) -> Robot | None:
        """Return the robot that a brain learned on. Release 0.3.0 kept it only beside the checkpoints."""
        if manifest.robot:
            return robot_of(manifest.robot)
        if not self.robot_file.exists():
            return None
        # In this order, since another node may be setting the first aside and replacing it right now.
        robot = load_robot(self.robot_file, as_record=True)
        if self.first_robot_file.exists():
            robot = load_robot(self.first_robot_file, as_record=True)
        return robot if manifest.shape.fits(robot.shape()) else None

    def save(self, checkpoint: Checkpoint) -> Path:
        """Write a checkpoint, and only then drop the oldest. The best and those of older formats stay."""
        path = self.path / "checkpoints" / f"{checkpoint.manifest.ticks:012d}.brain"
        write_checkpoint(path, checkpoint)
        for old in self.checkpoints()[:-KEPT_CHECKPOINTS]:
            if format_of(old) not in FORMATS[:-1]:
                old.unlink()
        self.best.offer(checkpoint, self.journal)
        return path

    def keep_robot(self, name: str, new: Manifest) -> Checkpoint:
        """Copy in the robot file for `eval` and `report`, if the brain can follow it. Return that brain."""
        return self.adopt(name, self.prepare(new))

    def adopt(self, name: str, start: Start) -> Checkpoint:
        """Copy in a robot file, and save the brain that was carried over to it, if any. Return the brain."""
        checkpoint, text = start.checkpoint, find_robot(name).read_bytes()
        if start.before:
            self._save_carried(checkpoint, start.before, start.changes)
        self._keep_task(self.robot_file, text, checkpoint)
        simulator = load_robot(name, as_record=True).simulator
        if simulator and simulator.model:  # the copy's own path to it may now lead nowhere
            with replacing(self.model_file) as file:
                file.write(os.fsencode(simulator.model))
        return checkpoint

    def begin(self, name: str, new: Manifest, which: str = NEWEST) -> Checkpoint:
        """Return the brain that a run of a robot file starts from. A frozen run changes nothing here."""
        return self.resume(new, which) if self.frozen else self.keep_robot(name, new)

    def robot(self) -> Robot:
        """Return the robot that was last run here."""
        robot = load_robot(self.robot_file, as_record=True)
        if robot.simulator and robot.simulator.model and self.model_file.exists():
            return with_model(robot, Path(os.fsdecode(self.model_file.read_bytes().strip())))
        return robot

    def keep_gym(self, name: str, new: Manifest) -> Checkpoint:
        """Note the Gymnasium task for `eval`, if the brain here fits it. Return that brain."""
        self._keep_task(self.gym_file, name.encode(), checkpoint := self.resume(new))
        return checkpoint

    def _keep_task(self, path: Path, text: bytes, checkpoint: Checkpoint) -> None:
        if not path.exists() or path.read_bytes() != text:
            if path == self.robot_file and path.exists() and self.checkpoints():
                self._set_first_robot_aside()
            with replacing(path) as file:
                file.write(text)
        if not self.checkpoints():  # a run of the other kind may have ended here before it saved
            (self.gym_file if path == self.robot_file else self.robot_file).unlink(missing_ok=True)
        note_reward(self.journal, checkpoint.manifest.ticks, checkpoint.manifest.reward)

    def _set_first_robot_aside(self) -> None:
        """Keep the only record of what the checkpoints learned on, if they have none of their own."""
        if not self.first_robot_file.exists() and not self._newest().manifest.robot:
            with replacing(self.first_robot_file) as file:
                file.write(self.robot_file.read_bytes())
