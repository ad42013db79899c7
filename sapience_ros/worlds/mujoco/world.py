"""The world of a MuJoCo model."""

from __future__ import annotations

import importlib
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from sapience_ros.body.image import Image
from sapience_ros.body.motors import Joints
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.mujoco import opengl
from sapience_ros.worlds.mujoco.cameras import Cameras
from sapience_ros.worlds.mujoco.loading import (
    command_of,
    compiled,
    fit_motors,
    library,
    movable_joints,
    read_model,
    start_key,
)
from sapience_ros.worlds.mujoco.scattering import Scattering, make_movable
from sapience_ros.worlds.mujoco.sensing import KINDS, Sensing
from sapience_ros.worlds.world import World

START_SPREAD = 0.01  # rad or m
MOST_LAG = 0.2  # between a joint and a target that plays its speed


class MujocoWorld(World):
    """Each attempt starts at rest near the model's keyframe, with the joints at their homes."""

    @classmethod
    def require_fit(cls, robot: Robot, name: str) -> None:
        for key, sensor in robot.sensors.items():
            if any(kind not in (*KINDS, Image.message_type) for kind in sensor.subscriptions().values()):
                raise SapienceError(
                    f"sensors.{key}: MuJoCo gives only joint_state, imu, odometry, transform "
                    "and uncompressed image"
                )
        if not isinstance(robot.motors, Joints):
            raise SapienceError("motors: MuJoCo takes commands for joints; drive a base by its wheels")
        library()
        if Image.message_type in robot.subscriptions().values():
            opengl.backend()

    def __init__(self, robot: Robot, random: np.random.Generator) -> None:
        assert robot.simulator
        assert isinstance(robot.motors, Joints)
        self.mujoco, self.settings, path = library(), robot.simulator, Path(str(robot.simulator.model))
        spec = read_model(path, floating=robot.simulator.floating)
        make_movable(spec, robot.simulator.scatter)
        actuators = fit_motors(spec, path, robot.motors)
        self.model = model = compiled(spec, path)
        self.data = self.mujoco.MjData(model)
        self.sensing = Sensing(robot, model, self.data)
        self.cameras = Cameras(robot, model, self.data)
        self._scattering = Scattering(robot.simulator.scatter, model, self.data, self.sensing.trunk.root)
        self._viewer: Any = None
        self._joints = [model.joint(name).qposadr[0] for name in robot.motors.joints]
        # Since MuJoCo 4 an actuator may have several controls.
        controls = getattr(model, "actuator_ctrladr", np.arange(model.nu))
        self._controls = controls[[actuator.id for actuator in actuators]]
        self._servos = [
            (controls[each.id], model.joint(each.target).qposadr[0], each.gear[0])
            for each in spec.actuators
            if each.trntype == self.mujoco.mjtTrn.mjTRN_JOINT and command_of(each) == "position"
        ]
        gears, gains = np.transpose([(actuator.gear[0], actuator.gainprm[0]) for actuator in actuators])
        self._per_unit = 1 / (gears * gains) if robot.motors.command == "effort" else gears
        self._integrated = np.array([command_of(actuator) != robot.motors.command for actuator in actuators])
        self._lag_s = np.array([-model.actuator_biasprm[a.id, 2] / a.gainprm[0] for a in actuators])
        super().__init__(robot, random)

    def show(self) -> None:
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise SapienceError("MuJoCo's viewer needs a display, and DISPLAY is not set")
        self._viewer = importlib.import_module("mujoco.viewer").launch_passive(self.model, self.data)
        self.cameras.beside_viewer = True
        self._viewer.cam.type = self.mujoco.mjtCamera.mjCAMERA_TRACKING
        self._viewer.cam.trackbodyid = self.sensing.trunk.number

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()

    def next_attempt(self) -> None:
        if self.settings.teleport:
            self.reset()
        elif self.settings.scatter:
            self._scattering.place_around_the_robot(self.random)
            self._refresh()

    def reset(self) -> None:
        model, data, key = self.model, self.data, start_key(self.model)
        self.mujoco.mj_resetData(model, data)
        if key is not None:
            self.mujoco.mj_resetDataKeyframe(model, data, key)
        if (homes := self.robot.motors.homes()) is not None:
            data.qpos[self._joints] = homes
        for joint in map(model.joint, movable_joints(model)):
            position = data.qpos[joint.qposadr[0]] + self.random.uniform(-START_SPREAD, START_SPREAD)
            data.qpos[joint.qposadr[0]] = np.clip(position, *joint.range) if joint.limited[0] else position
        data.ctrl[self._controls] = 0
        for control, joint, gear in self._servos:
            data.ctrl[control] = gear * data.qpos[joint]
        if self.settings.floating:
            self._stand_on_the_floor()
        self._scattering.place_all(self.random)
        self._targets, self._owed_s = data.qpos[self._joints], 0.0
        self._refresh()

    def advance(self, command: Doubles, seconds: float) -> None:
        step_s, data = self.model.opt.timestep, self.data
        self._owed_s += seconds
        steps = math.floor(self._owed_s / step_s + 1e-6)
        self._owed_s -= steps * step_s
        if not self._integrated.any():
            wanted = command * self._per_unit
            data.ctrl[self._controls] = np.where(np.isnan(wanted), data.ctrl[self._controls], wanted)
            self.mujoco.mj_step(self.model, data, steps)
        for _ in range(steps * self._integrated.any()):
            positions = data.qpos[self._joints]
            self._targets = (self._targets + command * step_s).clip(
                positions - MOST_LAG, positions + MOST_LAG
            )
            wanted = np.where(self._integrated, self._targets + command * self._lag_s, command)
            data.ctrl[self._controls] = wanted * self._per_unit
            self.mujoco.mj_step(self.model, data)
        self._refresh()

    def readings(self) -> dict[str, Message]:
        return {
            topic: publish() for topic, publish in self.sensing.publishers.items()
        } | self.cameras.pictures()

    def position(self) -> tuple[float, float]:
        watched = [frame for frame in self.sensing.watched.values() if frame.root == self.sensing.trunk.root]
        x, y, _ = (watched[-1] if watched else self.sensing.trunk).data.xpos.tolist()
        return x, y

    def _refresh(self) -> None:
        """Bring the frames up to the joints, since a step leaves them as they were before it."""
        self.mujoco.mj_forward(self.model, self.data)
        if self._viewer and self._viewer.is_running():
            self._viewer.sync()

    def _stand_on_the_floor(self) -> None:
        model, data = self.model, self.data
        self.mujoco.mj_kinematics(model, data)
        own = model.body_rootid[model.geom_bodyid] == self.sensing.trunk.number
        upward, (centres, halves) = data.geom_xmat[own, 6:], np.split(model.geom_aabb[own], 2, axis=1)
        bottoms = data.geom_xpos[own, 2] + (upward * centres - np.abs(upward) * halves).sum(axis=1)
        if not bottoms.size:
            raise SapienceError("simulator.floating: the model has no shapes to stand on")
        data.qpos[model.jnt_qposadr[model.body_jntadr[self.sensing.trunk.number]] + 2] -= bottoms.min()
