"""The joint sensor."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from sapience_ros.body.sensors import Memory, Message, Sensor, SensorFaultError, stamp_s
from sapience_ros.body.sensors.base import ConflictError
from sapience_ros.brain.errors import nearest

FARTHEST = 1e9
SLACK = 0.05  # rad or m, for noise
SPEED_FACTOR = 3
UNSTATED_SPEED = 2.0  # for a joint whose speed the robot file does not limit
SHORTEST_STEP_S = 0.05  # messages may come in bursts
CONFLICT_S = 2.0


@dataclass
class Track:
    """One joint's last finite report, and what its history says of it."""

    position: float
    came_s: float  # a repeat of its stamp does not renew this
    stamp_s: float
    publisher: str
    velocity: float = math.nan
    rate: float = 0.0  # of the last step
    finite: bool = True  # whether the newest report was
    unsettled_s: float = -math.inf  # when it last jumped, or came back from silence
    jump: tuple[float, float] = (-math.inf, 0.0)  # the time and size of the last
    conflict: tuple[float, str] = (-math.inf, "")


class JointState(Sensor):
    """Joints by name, merged from any number of publishers. A continuous one gives cosine and sine."""

    message_type = "sensor_msgs/msg/JointState"

    type: Literal["joint_state"]
    joints: list[str] = Field(min_length=1, description="The joints to read.")
    continuous: list[str] = Field([], description="Those of them that turn without end.")
    velocity: bool = Field(False, description="Also give velocities, derived where they are missing.")

    @model_validator(mode="after")
    def _continuous_are_read(self) -> JointState:
        for joint in self.continuous:
            if joint not in self.joints:
                raise ValueError(f"continuous: {joint!r} is not in joints; {nearest(joint, self.joints)}")
        return self

    def channels(self) -> list[str]:
        return [f"{joint}.{part}" for joint in self.joints for part in self._channels_of(joint)]

    def parts(self) -> list[str]:
        return self.joints

    def parts_in(self, message: Message) -> list[str]:
        return [joint for joint in message.name if joint in self.joints]

    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        if len(message.position) != len(message.name):
            raise ValueError("it has not one position for each name")
        stamp = stamp_s(message)
        for index, joint in enumerate(message.name):
            if joint in self.joints:
                speed = float(message.velocity[index]) if index < len(message.velocity) else math.nan
                self._take(joint, float(message.position[index]), speed, stamp, memory)
        return [value for joint in self.joints for value in self._values(joint, memory)]

    def _take(self, joint: str, position: float, speed: float, stamp: float, memory: Memory) -> None:
        if joint not in memory:
            memory[joint] = Track(math.nan, memory.now_s, stamp, memory.publisher)
        track: Track = memory[joint]
        track.finite = abs(position) < FARTHEST
        if not track.finite:
            return
        if not math.isnan(moved := position - track.position):
            if joint in self.continuous:
                moved = (moved + math.pi) % math.tau - math.pi
            self._judge_step(joint, moved, speed, stamp, memory)
            if not math.isfinite(speed):
                seconds = stamp - track.stamp_s if stamp else memory.now_s - track.came_s
                speed = moved / seconds if seconds > 0 else track.velocity
        track.position, track.velocity = position, speed
        if not stamp or stamp != track.stamp_s:
            track.came_s = memory.now_s
        track.stamp_s, track.publisher = stamp, memory.publisher

    def _judge_step(self, joint: str, moved: float, speed: float, stamp: float, memory: Memory) -> None:
        """Note a step that the joint cannot have made: a jump, or a conflict if another source made it."""
        track: Track = memory[joint]
        now_s, stamped_s = memory.now_s, stamp - track.stamp_s
        seconds = max(now_s - track.came_s, stamped_s if stamped_s < 1 else 0, SHORTEST_STEP_S)
        if now_s - track.came_s > (self.timeout_s or math.inf):
            track.unsettled_s = now_s
        top = SPEED_FACTOR * memory.top_speeds.get(joint, UNSTATED_SPEED)
        top += 2 * abs(speed) if math.isfinite(speed) else 0
        surprise, track.rate = min(abs(moved), abs(moved - track.rate * seconds)), moved / seconds
        if surprise <= SLACK + top * seconds:
            return
        memory.jump(f"the joint {joint!r} jumped by {moved:.2f}")
        track.unsettled_s = now_s
        if memory.between_attempts:
            return
        (last_s, last), track.jump = track.jump, (now_s, moved)
        came_back = abs(now_s - last_s) < CONFLICT_S and abs(moved + last) < min(abs(moved), abs(last)) / 2
        senders = sorted({track.publisher, memory.publisher} - {""})
        if came_back or len(senders) == 2:
            who = " and ".join(senders) if len(senders) == 2 else "two publishers seem to"
            low, high = sorted((track.position, track.position + moved))
            track.conflict = now_s, f"{who} disagree on the joint {joint!r}: {low:.2f} or {high:.2f}"

    def _values(self, joint: str, memory: Memory) -> list[float]:
        track: Track | None = memory.get(joint)
        if track is None:
            return [math.nan] * len(self._channels_of(joint))
        if abs(memory.now_s - track.conflict[0]) < CONFLICT_S:
            raise ConflictError(track.conflict[1])
        if not track.finite:
            raise SensorFaultError(f"the position of the joint {joint!r} is not a finite number")
        angle = (
            [np.cos(track.position), np.sin(track.position)] if joint in self.continuous else [track.position]
        )
        return [*angle, track.velocity] if self.velocity else angle

    def _channels_of(self, joint: str) -> list[str]:
        angle = ["cos", "sin"] if joint in self.continuous else ["position"]
        return [*angle, "velocity"] if self.velocity else angle
