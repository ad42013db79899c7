"""What every kind of sensor has."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, ClassVar

from numpy.typing import ArrayLike
from pydantic import Field

from sapience_ros.body.frames import Transforms, stamp_s
from sapience_ros.body.names import Topic
from sapience_ros.brain.shapes import SensorShape, Strict

Message = Any

REMARK_S = 5.0


class SensorFaultError(ValueError):
    """A message that shows the sensor itself to be at fault."""


class ConflictError(SensorFaultError):
    """Messages on one topic that contradict each other."""


class Memory(dict[str, Any]):
    """What a codec keeps from one message to the next, with what it is told and what it reports."""

    def __init__(self) -> None:
        super().__init__()
        self.now_s = 0.0  # when the message came
        self.publisher = ""  # who sent it, where that is known
        self.transforms = Transforms()  # for mounts, which `senses` and `reflex` must agree on
        self.frames = Transforms()  # with those that change too
        self.stated_mount: dict[str, float] = {}  # parts of a lidar's mount that the stop zone states
        self.top_speeds: dict[str, float] = {}  # by joint, or for a base `linear` and `angular`
        self.between_attempts = False  # when a simulator or a person may put the robot anywhere
        self.jumps = 0
        self.remarks: dict[str, tuple[str, float]] = {}

    def remark(self, key: str, sentence: str) -> None:
        """Note something amiss, to be shown for the next few seconds."""
        self.remarks[key] = sentence, self.now_s

    def jump(self, sentence: str) -> None:
        """Note that the values do not follow on from the last ones."""
        self.jumps += 1
        if not self.between_attempts:
            self.remark("jump", f"{sentence}, and nothing is learned across that")


class Sensor(Strict):
    """What every kind of sensor has."""

    message_type: ClassVar[str]
    may_be_partial: ClassVar[bool] = False  # whether a sound device may leave channels unknown for good

    topic: Topic = Field(description="Where its messages arrive.")
    hidden: bool = Field(False, description="Use it for reward only, and keep it from the brain.")
    timeout_s: float | None = Field(
        0.35,
        gt=0,
        description="No news for this long stops the robot. `null` for a topic of rare events.",
    )

    def subscriptions(self) -> dict[str, str]:
        """Return the message type of each topic that it reads."""
        return {self.topic: self.message_type}

    @abstractmethod
    def channels(self) -> list[str]:
        """Return the name of each number that it gives."""

    @abstractmethod
    def decode(self, topic: str, message: Message, memory: Memory) -> ArrayLike:
        """Return every channel's value. `memory` is kept from one message to the next."""

    def shape(self) -> SensorShape:
        """Return how the channels relate to each other."""
        return SensorShape(shape=(len(self.channels()),))

    def heartbeat(self) -> str:
        """Return the topic that must keep arriving."""
        return self.topic

    def stamp_s(self, message: Message, memory: Memory) -> float:
        """Return the time of the values that a message on the heartbeat's topic has just given, or 0."""
        return stamp_s(message)

    def parts(self) -> list[str]:
        """Return the groups of channels that may arrive apart, and so have an age each."""
        return [""]

    def parts_in(self, message: Message) -> list[str]:
        """Return the parts that a message on the heartbeat's topic renews."""
        return [""]
