"""A world at the far end of imperfect links."""

from __future__ import annotations

import copy
from types import SimpleNamespace as Record
from typing import Any

import numpy as np

from sapience_ros.body.motors import Scale
from sapience_ros.body.sensors import Message
from sapience_ros.body.simulator import LinkSettings
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.signals import Observation
from sapience_ros.worlds.links import Link, quantise
from sapience_ros.worlds.world import World

MEASURED = ("ranges", "position", "velocity", "data", "x", "y")


class Linked:
    """The motors keep the last command that arrived, and the robot's side the last readings."""

    def __init__(self, world: World) -> None:
        assert world.robot.simulator
        self.world, self.settings, self.scale = world, world.robot.simulator, Scale(world.robot.motors)
        random = world.noise.spawn(1)[0]
        self._commands: Link[Doubles] = Link(self.settings.commands, random)
        self._readings: Link[dict[str, Message]] = Link(self.settings.readings, random)
        self._peaks: dict[str, float] = {}
        # What the motors do until a command comes: nothing, which for a target is to keep the last.
        self.idle: Doubles = np.full_like(
            self.scale.low, np.nan if world.robot.motors.takes_positions() else 0
        )
        self._acting = self.idle
        self._heard: dict[str, Message] = {}
        self._now_s = 0.0
        self._new = True  # whether nothing has moved since the attempt was set up

    def next_attempt(self) -> None:
        """Set up the next attempt, with nothing on its way."""
        self.world.next_attempt()
        self._new = True
        self._commands.clear()
        self._readings.clear()
        self._acting, self._heard = self.idle, {}

    def holds(self, observation: Observation) -> bool:
        """Whether the robot is kept at its start, as a person would hold it, since its attempt is to come."""
        waits = observation.ends_episode or not observation.armed
        return self.world.robot.pauses() and self.settings.teleport and self._new and waits

    def advance(self, command: Doubles, seconds: float) -> None:
        """Send a command, and let time pass. A stop is exact at any number of bits."""
        self._new = False
        if self.settings.commands == LinkSettings():
            self.world.advance(command, seconds)
            self._now_s += seconds
            return
        if (bits := self.settings.commands.bits) and command.any():
            command = quantise(command, self.scale.low, self.scale.high, bits)
        self._commands.send(command.copy(), self._now_s)
        end_s = self._now_s + seconds
        for arrived_s, arrived in [*self._commands.arrivals(end_s), (end_s, None)]:
            if arrived_s > self._now_s + 1e-9:
                self.world.advance(self._acting, arrived_s - self._now_s)
                self._now_s = arrived_s
            if arrived is not None:
                self._acting = arrived

    def readings(self) -> dict[str, Message]:
        """Return the newest readings that have arrived. An attempt's first come at once."""
        readings = self.world.readings()
        if self.settings.readings.bits:
            readings = {topic: self._coarse(topic, message) for topic, message in readings.items()}
        self._readings.send(readings, self._now_s)
        arrived = self._readings.arrivals(self._now_s)
        self._heard = arrived[-1][1] if arrived else self._heard or readings
        return self._heard

    def _coarse(self, path: str, value: Any) -> Any:
        """Quantise each measured field between plus and minus the largest that it has been."""
        if isinstance(value, Record):
            value = copy.copy(value)
            for name, field in vars(value).items():
                setattr(value, name, self._coarse(f"{path}.{name}", field))
        elif path.rpartition(".")[2] in MEASURED and np.size(value) and not isinstance(value, bool):
            numbers = np.asarray(value, float)
            finite = np.isfinite(numbers)
            peak = self._peaks[path] = float(np.abs(numbers[finite]).max(initial=self._peaks.get(path, 0)))
            numbers = np.where(
                finite, quantise(numbers, -peak, peak, self.settings.readings.bits or 0), numbers
            )
            return numbers.astype(value.dtype) if isinstance(value, np.ndarray) else numbers.tolist()
        return value
