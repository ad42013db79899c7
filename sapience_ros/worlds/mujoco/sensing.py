"""A MuJoCo model's state, as the fields of the messages that a robot file's sensors read."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace as Record
from typing import Any, NamedTuple

import numpy as np

from sapience_ros.body.joints import JointState
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Imu, Message, Odometry, Transform
from sapience_ros.brain.errors import SapienceError, nearest
from sapience_ros.brain.jit import Doubles
from sapience_ros.worlds.mujoco.loading import library, movable_joints, trunk_of

WORLD = "world"
KINDS = JointState.message_type, Imu.message_type, Odometry.message_type, Transform.message_type


class Frame(NamedTuple):
    """A body or a site."""

    name: str
    kind: Any
    number: int
    root: int  # the child of the world that it hangs from
    data: Any  # its live `xpos` and `xmat`


def _vector(numbers: Doubles) -> Record:
    return Record(**dict(zip("xyz", numbers.tolist(), strict=True)))


class Sensing:
    """Measures without noise. The trunk is the robot's first body that moves."""

    def __init__(self, robot: Robot, model: Any, data: Any) -> None:
        self.mujoco, self.model, self.data = library(), model, data
        kinds, roots = self.mujoco.mjtObj, model.body_rootid
        bodies = [
            Frame(model.body(n).name, kinds.mjOBJ_XBODY, n, roots[n], data.body(n))
            for n in range(model.nbody)
        ]
        sites = [
            Frame(model.site(n).name, kinds.mjOBJ_SITE, n, roots[model.site_bodyid[n]], data.site(n))
            for n in range(model.nsite)
        ]
        self.frames = {frame.name: frame for frame in (*sites, *bodies) if frame.name}
        self.trunk = bodies[trunk_of(model, next(iter(robot.motors.named_axes())))]
        self._joints = movable_joints(model)
        self._positions = [model.joint(name).qposadr[0] for name in self._joints]
        self._velocities = [model.joint(name).dofadr[0] for name in self._joints]
        self.watched: dict[str, Frame] = {}
        self.publishers: dict[str, Callable[[], Message]] = {}
        for name, sensor in robot.sensors.items():
            if sensor.message_type not in KINDS:
                continue
            if isinstance(sensor, Transform):
                self.watched |= {f: self._named(name, "frame", f, self.frames) for f in sensor.frames()}
            for joint in sensor.joints if isinstance(sensor, JointState) else ():
                self._named(name, "joint", joint, dict.fromkeys(self._joints))
            imu = next((self.frames[n] for n in (name, "imu", "imu_link") if n in self.frames), self.trunk)
            makers = self._joint_state, partial(self._imu, imu), self._odometry, self._transforms
            self.publishers[sensor.topic.lstrip("/")] = makers[KINDS.index(sensor.message_type)]

    @staticmethod
    def _named(sensor: str, what: str, name: str, known: dict[str, Any]) -> Any:
        if name not in known:
            raise SapienceError(f"sensors.{sensor}: the model has no {what} {name!r}; {nearest(name, known)}")
        return known[name]

    def _joint_state(self) -> Message:
        positions, velocities = self.data.qpos[self._positions], self.data.qvel[self._velocities]
        return Record(name=self._joints, position=positions.tolist(), velocity=velocities.tolist())

    def _imu(self, frame: Frame) -> Message:
        self.mujoco.mj_rnePostConstraint(self.model, self.data)
        return Record(
            header=Record(frame_id=frame.name),
            orientation=self._orientation(frame),
            angular_velocity=_vector(self._motion(self.mujoco.mj_objectVelocity, frame)[:3]),
            linear_acceleration=_vector(self._motion(self.mujoco.mj_objectAcceleration, frame)[3:]),
            orientation_covariance=[0.0] * 9,
            angular_velocity_covariance=[0.0] * 9,
            linear_acceleration_covariance=[0.0] * 9,
        )

    def _odometry(self) -> Message:
        trunk, speeds = self.trunk, self._motion(self.mujoco.mj_objectVelocity, self.trunk)
        return Record(
            header=Record(frame_id=WORLD),
            child_frame_id=trunk.name,
            pose=Record(pose=Record(position=_vector(trunk.data.xpos), orientation=self._orientation(trunk))),
            twist=Record(twist=Record(angular=_vector(speeds[:3]), linear=_vector(speeds[3:]))),
        )

    def _transforms(self) -> Message:
        return Record(
            transforms=[
                Record(
                    header=Record(frame_id=WORLD),
                    child_frame_id=name,
                    transform=Record(translation=_vector(frame.data.xpos), rotation=self._orientation(frame)),
                )
                for name, frame in self.watched.items()
                if name != WORLD
            ]
        )

    def _motion(self, measure: Callable[..., None], frame: Frame) -> Doubles:
        """Return a frame's angular and then linear velocity or acceleration, along its own axes."""
        measure(self.model, self.data, frame.kind, frame.number, motion := np.empty(6), True)
        return motion

    def _orientation(self, frame: Frame) -> Record:
        self.mujoco.mju_mat2Quat(quaternion := np.empty(4), frame.data.xmat)
        return Record(**dict(zip("wxyz", quaternion.tolist(), strict=True)))
