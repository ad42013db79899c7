"""A MuJoCo model's cameras, as the fields of `sensor_msgs/Image` messages."""

from __future__ import annotations

import copy
from functools import cached_property
from types import SimpleNamespace as Record
from typing import Any, NamedTuple

import numpy as np

from sapience_ros.body.image import Image
from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError
from sapience_ros.worlds.mujoco import opengl
from sapience_ros.worlds.mujoco.loading import library

SPARE_SHAPES = 1000  # beyond the model's geoms: for tendons, skins and the like


class View(NamedTuple):
    """What one topic shows."""

    camera: int
    width: int
    height: int
    colour: bool


class Cameras:
    """Renders with no shadows, reflections or multisampling, which are slow without a GPU.

    OpenGL is first touched for the first picture.
    """

    def __init__(self, robot: Robot, model: Any, data: Any) -> None:
        self.mujoco, self.model, self.data = library(), model, data
        self.beside_viewer = False  # MuJoCo can use only one kind of OpenGL in a process
        topics: dict[str, dict[str, Image]] = {}
        for name, sensor in robot.sensors.items():
            if isinstance(sensor, Image):
                topics.setdefault(sensor.topic.lstrip("/"), {})[name] = sensor
        self.views = {topic: self._view(sensors) for topic, sensors in topics.items()}

    def pictures(self) -> dict[str, Message]:
        """Return what each topic's camera sees now."""
        return {topic: self._picture(view) for topic, view in self.views.items()}

    def _view(self, sensors: dict[str, Image]) -> View:
        """Return a view that is enough for all the sensors of a topic."""
        names, first = [self.model.camera(n).name for n in range(self.model.ncam)], next(iter(sensors))
        named = [names.index(name) for name in sensors if name in names]
        if not names:
            raise SapienceError(
                f'sensors.{first}: the model has no camera; add <camera name="{first}"/> to a body of an MJCF'
            )
        if not named and len(names) > 1:
            raise SapienceError(
                f"sensors.{first}: give the sensor and one of the model's cameras the same name; "
                f"it has {', '.join(map(repr, names))}"
            )
        return View(
            named[0] if named else 0,
            max(sensor.width for sensor in sensors.values()),
            max(sensor.height for sensor in sensors.values()),
            any(sensor.colour for sensor in sensors.values()),
        )

    @cached_property
    def _renderer(self) -> Record:
        backend = opengl.WINDOWED if self.beside_viewer else opengl.backend()
        mujoco, gl = self.mujoco, opengl.context(backend)
        plain = copy.copy(self.model)  # the viewer keeps the model's own quality
        plain.vis.quality.offsamples = plain.vis.quality.shadowsize = 0
        plain.vis.global_.offwidth = max(view.width for view in self.views.values())
        plain.vis.global_.offheight = max(view.height for view in self.views.values())
        scene = mujoco.MjvScene(plain, plain.ngeom + SPARE_SHAPES)
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = 0
        options, eye = mujoco.MjvOption(), mujoco.MjvCamera()
        options.sitegroup[:], eye.type = 0, mujoco.mjtCamera.mjCAMERA_FIXED
        gl.make_current()
        try:
            buffers = mujoco.MjrContext(plain, mujoco.mjtFontScale.mjFONTSCALE_50)
        except mujoco.FatalError as error:
            raise opengl.failure(backend, error) from None
        return Record(gl=gl, buffers=buffers, scene=scene, options=options, eye=eye)

    def _picture(self, view: View) -> Message:
        mujoco, own = self.mujoco, self._renderer
        shapes = mujoco.mjtCatBit.mjCAT_STATIC.value | mujoco.mjtCatBit.mjCAT_DYNAMIC.value
        own.eye.fixedcamid = view.camera
        mujoco.mjv_updateScene(self.model, self.data, own.options, None, own.eye, shapes, own.scene)
        frame = mujoco.MjrRect(0, 0, view.width, view.height)
        pixels = np.empty((view.height, view.width, 3), np.uint8)
        own.gl.make_current()
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, own.buffers)
        mujoco.mjr_render(frame, own.scene, own.buffers)
        mujoco.mjr_readPixels(pixels, None, frame, own.buffers)
        upright = pixels[::-1] if view.colour else pixels[::-1].mean(axis=2).round().astype(np.uint8)
        return Record(
            header=Record(frame_id=self.model.camera(view.camera).name),
            height=view.height,
            width=view.width,
            encoding="rgb8" if view.colour else "mono8",
            is_bigendian=0,
            step=upright[0].size,
            data=upright.flatten(),
        )
