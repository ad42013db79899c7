"""Fitting a stored brain to today's task: what is kept, what is carried over, and what is refused."""

from __future__ import annotations

import json

from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import robot_of
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.checkpoint.format import Checkpoint, Manifest, pack
from sapience_ros.brain.checkpoint.transplant import Transplant
from sapience_ros.brain.wiring import REGIONS, region_class
from sapience_ros.runs.logbook import PART, Logbook
from sapience_ros.runs.matching import Edit, reward_text

SLIGHT_RAD = 0.1


class Fitting:
    """A checkpoint, the robot that it learned on if that is known, and the manifest of a new run.

    `gym` says that its folder notes a Gymnasium task.
    """

    def __init__(
        self, checkpoint: Checkpoint, robot: Robot | None, new: Manifest, *, gym: bool = False
    ) -> None:
        self.checkpoint, self.old, self.robot, self.new = checkpoint, checkpoint.manifest, robot, new
        self.gym = gym
        self.edit = Edit(robot, robot_of(new.robot)) if robot and new.robot else None
        self.changes = "; ".join(self.edit.changes()) if self.edit else ""  # those that take a transplant

    def conflict(self) -> str:
        """Return why the brain cannot go on with the new task, or nothing."""
        old, new, robot = self.old, self.new, self.robot
        if self.gym and new.robot and not old.robot:
            return "it learned on a Gymnasium task, and this is a robot"
        zone = robot.safety.stop_zone if robot and not old.robot else None
        if robot and zone and abs(zone.lidar_yaw) > SLIGHT_RAD and not robot.sensors[zone.sensor].hidden:
            return (
                "it is from release 0.3.0, which did not turn its sectors by lidar_yaw, "
                "so it would see everything in the wrong direction"
            )
        if self.edit and (conflict := self.edit.conflict()):
            return conflict
        if robot and not new.robot:
            return "it learned on a robot, and this is a Gymnasium task"
        same_limits = (old.actions.low, old.actions.high) == (new.actions.low, new.actions.high)
        if not self.changes and not (old.shape.fits(new.shape) and same_limits):
            return "it has other sensors, motors or rate_hz"
        if old.observations and new.observations and old.observations != new.observations:
            return "its observations had other keys"
        if Anatomy(old.shape, old.settings, 0).capacity() != Anatomy(old.shape, new.settings, 0).capacity():
            return "it has other sizes in its brain settings"
        if self.changes and new.settings.profile == "paper":
            return f"the paper's profile stores no steps to carry over, and the file has {self.changes}"
        return ""

    def fitted(self) -> Checkpoint:
        """Return the checkpoint under the new settings and task. With `changes`, this can take a minute."""
        checkpoint, edit, old, new = self.checkpoint, self.edit, self.old, self.new
        if edit and self.changes:
            body = new.model_copy(update={"seed": old.seed})
            manifest, parts = (
                Transplant(Brain.from_checkpoint(checkpoint), body, edit.origins()).run().checkpoint()
            )
            checkpoint = Checkpoint(
                manifest, parts | {n: p for n, p in checkpoint.parts.items() if n == PART}
            )
        paid = {"shape": checkpoint.manifest.shape.paid_as(new.shape)}
        checkpoint = checkpoint._replace(manifest=checkpoint.manifest.model_copy(update=paid))
        terms, logbook = json.loads(f"[{old.reward}]"), None
        if edit and edit.old != edit.new and PART in checkpoint.parts:
            logbook = Logbook(edit.new, checkpoint, edit.kept_names())
            checkpoint.parts[PART] = pack(logbook.state())
        reward = reward_text([term | {"of": edit.formula(term["of"])} for term in terms] if edit else terms)
        if reward != new.reward and (old.robot or (reward and new.reward)):  # or else it is not known
            checkpoint = _rescored(checkpoint, logbook)
        task = {key: getattr(new, key) for key in ("settings", "reward", "robot", "actions", "observations")}
        return Checkpoint(checkpoint.manifest.model_copy(update=task | {"learning": True}), checkpoint.parts)


def _rescored(checkpoint: Checkpoint, logbook: Logbook | None) -> Checkpoint:
    """Return a checkpoint with nothing left that would go on teaching the reward that it learned under."""
    old = checkpoint.manifest
    anatomy = Anatomy(old.shape, old.settings, old.seed)
    for name in REGIONS.keys() & checkpoint.parts.keys():
        region, arrays = region_class(name, old.settings)(anatomy), checkpoint.arrays(name)
        region.restore(arrays)
        if logbook:
            region.rescore(logbook.score)
        else:
            region.forget_rewards()
        checkpoint.parts[name] = pack(arrays | region.state())
    return checkpoint
