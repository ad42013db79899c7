"""The folder of a run: its task, its checkpoints, its journal and its report."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import find_robot
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.checkpoint.format import (
    Checkpoint,
    Manifest,
    pack,
    replacing,
    write_checkpoint,
)
from sapience_ros.brain.checkpoint.migrations import open_checkpoint
from sapience_ros.brain.contentment import Contentment
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.spaces import ActionSpace
from sapience_ros.brain.wiring import REGIONS

KEPT_CHECKPOINTS = 3


def new_manifest(robot: Robot, seed: int) -> Manifest:
    """Return the manifest of a robot's brain before its first tick."""
    shape = robot.shape()
    actions = ActionSpace.of_levels(len(shape.motors))
    terms = sorted(term.model_dump_json(exclude_defaults=True) for term in robot.reward.terms.values())
    return Manifest(
        ticks=0, seed=seed, shape=shape, settings=robot.brain, actions=actions, reward=",".join(terms)
    )


def _open(path: Path, reward: str) -> Checkpoint:
    """Open a checkpoint, less what would go on teaching another reward."""
    checkpoint = open_checkpoint(path)
    old = checkpoint.manifest
    if not reward or old.reward in ("", reward):
        return checkpoint
    anatomy = Anatomy(old.shape, old.settings, old.seed)
    for name in REGIONS.keys() & checkpoint.parts.keys():
        region, arrays = REGIONS[name](anatomy), checkpoint.arrays(name)
        region.restore(arrays)
        region.forget_rewards()
        checkpoint.parts[name] = pack(arrays | region.state())
    return Checkpoint(old.model_copy(update={"contentment": Contentment()}), checkpoint.parts)


def default_folder(task: str, *, simulated: bool, namespace: str = "sapience") -> Path:
    """Return where a run goes when the user does not say. A simulation never shares a real robot's."""
    robot = [part for part in namespace.split("/") if part and part != "sapience"]
    return Path("runs", "-".join([*robot, Path(task).stem, *(["sim"] if simulated else [])]))


def unused_folder(name: str) -> Path:
    """Return a folder for a run that must start from scratch."""
    paths = (Path("runs", f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


class RunFolder:
    """Where everything about one brain is kept."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.robot_file = self.path / "trained_with.yaml"
        self.gym_file = self.path / "gym.txt"
        self.report = self.path / "report.html"
        self.journal = self.path / "journal"
        self.parts = self.path / "parts"
        self.remote = self.path / "remote"
        self.emergency_stop = self.path / "EMERGENCY_STOP"
        self.switches = self.path / "switches.json"

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one run. The claim ends with the process, however that ends."""
        (self.path / "checkpoints").mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise SapienceError(f"another run is using {self.path}; stop it or pick another folder") from None
        try:
            for leftover in self.path.glob("checkpoints/.*.partial"):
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

    def latest(self, reward: str = "") -> Checkpoint:
        """Return the newest checkpoint. A damaged one is an error, so nothing is lost unnoticed."""
        paths = self.checkpoints()
        if not paths:
            raise SapienceError(f"{self.path} has no checkpoint; is it the --out folder of a run?")
        try:
            newest = _open(paths[-1], reward)
        except SapienceError as error:
            then = f"go back to {paths[-2].name}" if len(paths) > 1 else "start afresh"
            raise SapienceError(f"{error}. Move it away to {then}") from None
        return self._with_remote_parts(newest, reward)

    def _with_remote_parts(self, checkpoint: Checkpoint, reward: str) -> Checkpoint:
        for path in sorted(self.remote.glob("*.brain")):
            remote = _open(path, reward)
            if remote.manifest.shape != checkpoint.manifest.shape:
                raise SapienceError(f"{path} is from a robot with other sensors or motors; move it away")
            checkpoint = checkpoint.joined(remote)
        return checkpoint

    def save_remote(self, checkpoint: Checkpoint) -> None:
        """Write the one part of a region that runs away from the robot, on its own machine's disk."""
        self.remote.mkdir(parents=True, exist_ok=True)
        write_checkpoint(self.remote / f"{next(iter(checkpoint.parts))}.brain", checkpoint)

    def resume(self, new: Manifest) -> Checkpoint:
        """Return the newest checkpoint under the settings and reward of `new`, or else an empty one."""
        if not self.checkpoints():
            return self._with_remote_parts(Checkpoint(new, {}), new.reward)
        old, parts = self.latest(new.reward)
        sizes = [Anatomy(m.shape, m.settings, 0).capacity() for m in (old, new)]
        if (old.shape, old.actions.low, old.actions.high) != (new.shape, new.actions.low, new.actions.high):
            cause = "other sensors, motors or rate_hz"
        elif sizes[0] != sizes[1]:
            cause = "other sizes in its brain settings"
        else:
            changes = {
                "settings": new.settings,
                "reward": new.reward,
                "learning": True,
                "actions": new.actions,
            }
            return Checkpoint(old.model_copy(update=changes), parts)
        raise SapienceError(f"the brain in {self.path} has {cause}; pick another folder for this one")

    def save(self, checkpoint: Checkpoint) -> Path:
        """Write a checkpoint, and only then drop the oldest."""
        path = self.path / "checkpoints" / f"{checkpoint.manifest.ticks:012d}.brain"
        write_checkpoint(path, checkpoint)
        for old in self.checkpoints()[:-KEPT_CHECKPOINTS]:
            old.unlink()
        return path

    def keep_robot(self, name: str, new: Manifest) -> Manifest:
        """Copy in the robot file for `eval` and `report`, if the brain here fits it. Return its manifest."""
        return self._keep_task(self.robot_file, find_robot(name).read_bytes(), new)

    def keep_gym(self, name: str, new: Manifest) -> Manifest:
        """Note the Gymnasium task for `eval`, if the brain here fits it. Return its manifest."""
        return self._keep_task(self.gym_file, name.encode(), new)

    def _keep_task(self, path: Path, text: bytes, new: Manifest) -> Manifest:
        manifest = self.resume(new).manifest
        if not path.exists() or path.read_bytes() != text:
            with replacing(path) as file:
                file.write(text)
        return manifest
