"""Putting some of a model's bodies at random places, clear of each other."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sapience_ros.body.simulator import Scatter
from sapience_ros.brain.errors import SapienceError, nearest
from sapience_ros.worlds.mujoco.loading import library

LAYOUTS, DRAWS = 40, 50  # the first bodies may leave no room for the last, and then all are drawn again
TOUCH_M = 0.002  # a body may sink this far into what it rests on


def make_movable(spec: Any, scatter: Mapping[str, Scatter]) -> None:
    """Turn each scattered body that is fixed to the world into one that can be put anywhere."""
    bodies = {body.name: body for body in spec.worldbody.bodies if body.name}
    for name in scatter:
        if name not in bodies:
            hint = nearest(name, bodies) if bodies else "none there has a name"
            raise SapienceError(f"simulator.scatter: the model's worldbody has no child {name!r}; {hint}")
        if any(joint.type != library().mjtJoint.mjJNT_FREE for joint in bodies[name].joints):
            raise SapienceError(f"simulator.scatter.{name}: the body must have a free joint, or no joint")
        bodies[name].mocap = not bodies[name].joints


class Body:
    """A scattered body, with live views of its pose and speed."""

    def __init__(self, name: str, box: Scatter, model: Any, data: Any) -> None:
        body = model.body(name)
        self.name, self.box, self.number = name, box, body.id
        if (mocap := body.mocapid[0]) >= 0:
            self.position, self.turn, self.speed = data.mocap_pos[mocap], data.mocap_quat[mocap], np.zeros(6)
        else:
            joint = data.joint(body.jntadr[0])
            self.position, self.turn, self.speed = joint.qpos[:3], joint.qpos[3:], joint.qvel
        self.note_start()

    def note_start(self) -> None:
        """Take the present height and orientation for those that each draw starts from."""
        self._height, self._turn = float(self.position[2]), self.turn.copy()

    def draw(self, random: np.random.Generator) -> None:
        """Put it at rest somewhere in its box."""
        self.position[:] = random.uniform(*self.box.x), random.uniform(*self.box.y), self._height
        half, self.speed[:] = random.uniform(*self.box.yaw) / 2, 0
        library().mju_mulQuat(self.turn, np.array([math.cos(half), 0, 0, math.sin(half)]), self._turn)


class Scattering:
    """Draws each body's place until it keeps its gap to the robot and the others, and is in nothing solid."""

    def __init__(self, scatter: Mapping[str, Scatter], model: Any, data: Any, robot: int) -> None:
        """`robot` is the number of the robot's root body."""
        self.mujoco, self.model, self.data = library(), model, data
        self.bodies = [Body(name, box, model, data) for name, box in scatter.items()]
        self._robot, self._roots = robot, model.body_rootid[model.geom_bodyid]
        self._gaps = {self._robot: 0.0} | {body.number: body.box.gap_m for body in self.bodies}
        ground = int(self.mujoco.mjtGeom.mjGEOM_PLANE), int(self.mujoco.mjtGeom.mjGEOM_HFIELD)
        solid = ((model.geom_contype | model.geom_conaffinity) > 0) & ~np.isin(model.geom_type, ground)
        self._in_the_way = solid | np.isin(self._roots, list(self._gaps))

    def place_all(self, random: np.random.Generator) -> None:
        """Scatter the bodies of a model that has just been put at its start."""
        for body in self.bodies:
            body.note_start()
        self._place(self.bodies, random)

    def place_around_the_robot(self, random: np.random.Generator) -> None:
        """Scatter them again, but leave the robot where it is."""
        self._place([body for body in self.bodies if body.number != self._robot], random)

    def _place(self, bodies: list[Body], random: np.random.Generator) -> None:
        for _ in range(LAYOUTS):
            stuck = next((b for n, b in enumerate(bodies) if not self._fit(b, bodies[n:], random)), None)
            if not stuck:
                return
        assert stuck
        raise SapienceError(
            f"simulator.scatter.{stuck.name}: there is no room for it; widen x and y, or lower gap_m"
        )

    def _fit(self, body: Body, unplaced: list[Body], random: np.random.Generator) -> bool:
        """Look for a place for a body, and return whether one was found."""
        others = self._in_the_way & ~np.isin(self._roots, [each.number for each in unplaced])
        pairs = [
            (own, other, max(body.box.gap_m, self._gaps[root]) if root in self._gaps else 0.0)
            for own, (other, root) in itertools.product(
                np.flatnonzero(self._roots == body.number).tolist(),
                zip(np.flatnonzero(others).tolist(), self._roots[others].tolist(), strict=True),
            )
        ]
        for _ in range(DRAWS):
            body.draw(random)
            self.mujoco.mj_kinematics(self.model, self.data)
            if all(
                self.mujoco.mj_geomDistance(self.model, self.data, own, other, gap_m + TOUCH_M, None)
                >= gap_m - TOUCH_M
                for own, other, gap_m in pairs
            ):
                return True
        return False
