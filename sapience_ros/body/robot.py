"""What a robot file holds."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, ValidationError, model_validator

from sapience_ros.body.attempts import Attempts
from sapience_ros.body.formula import Text
from sapience_ros.body.goal import Goal
from sapience_ros.body.image import Image
from sapience_ros.body.joints import JointState
from sapience_ros.body.motors import AnyMotors, Joints, Scale, Twist
from sapience_ros.body.names import Name
from sapience_ros.body.quantities import Quantities
from sapience_ros.body.reward import Reward
from sapience_ros.body.safety import Safety
from sapience_ros.body.sensors import Fields, Imu, LaserScan, Odometry, Range, Sensor, Transform
from sapience_ros.body.simulator import Simulator
from sapience_ros.brain.errors import explain, nearest
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape, Strict

AnySensor = Annotated[
    LaserScan | Range | Imu | JointState | Image | Odometry | Goal | Transform | Fields,
    Field(discriminator="type"),
]


class Robot(Strict):
    """A robot and its task."""

    format: Literal[1] = Field(1, description="The version of this file format.")
    rate_hz: float = Field(10.0, ge=2, le=50, description="Ticks a second.")
    sensors: dict[Name, AnySensor] = Field(min_length=1, max_length=64, description="Named sensors.")
    inputs: dict[Name, Text] = Field(
        {}, max_length=64, description="Named [formulas](tasks.md#inputs) that the brain also gets."
    )
    motors: AnyMotors = Field(description="The command topic and its limits.")
    reward: Reward = Field(Reward(), description="The task.")
    attempts: Attempts = Field(Attempts(), description="How each attempt starts.")
    safety: Safety = Field(Safety(), description="When to stop.")
    simulator: Simulator | None = Field(None, description="For `--sim`, `train` and `eval`.")
    brain: Settings = Field(Settings(), description="Overrides of the brain's settings.")

    def shape(self) -> BodyShape:
        """Return what the brain needs to know of this robot."""
        quantities = Quantities(self)
        return BodyShape(
            sensors=(
                *(sensor.shape() for sensor in self.sensors.values() if not sensor.hidden),
                *(SensorShape(shape=(width,)) for width in quantities.made_inputs().values()),
            ),
            motors=(0,) * int(Scale(self.motors).learned.sum()),
            rate_hz=self.rate_hz,
            reward=tuple(quantities.known(self.reward.terms.values())),
        )

    def pauses(self) -> bool:
        """Whether the robot waits between attempts. One that MuJoCo may put back at its start always does."""
        put_back = self.simulator and self.simulator.world == "mujoco" and self.simulator.teleport
        return bool(put_back or self.attempts.reset or self.attempts.ready or self.attempts.wait_for_person)

    def subscriptions(self) -> dict[str, str]:
        """Return the message type of every topic that the sensors read."""
        return {t: kind for s in self.sensors.values() for t, kind in s.subscriptions().items()}

    def guarding_sensors(self) -> list[Sensor]:
        """Return the sensors that `reflex` reads for itself."""
        names = getattr(self.safety.stop_zone, "sensor", None), getattr(self.motors, "state", None)
        return [self.sensors[name] for name in dict.fromkeys([*names, *self.feedback_sensors()]) if name]

    def feedback_sensors(self) -> dict[str, list[str]]:
        """Return the channels that the feedback laws read, by the name of their sensor."""
        read: dict[str, list[str]] = {}
        for law in filter(None, (axis.feedback for axis in self.motors.axes())):
            for sensor, _, channel in (path.partition(".") for path in law.channels()):
                read.setdefault(sensor, []).append(channel)
        return read

    def stated_mount(self, name: str) -> dict[str, float]:
        """Return the parts of a lidar's mount that the stop zone states. They hold for its whole topic."""
        zone = self.safety.stop_zone
        if not zone or self.sensors[zone.sensor].topic != self.sensors[name].topic:
            return {}
        return {key: value for key, value in (("x_m", zone.lidar_x_m), ("yaw", zone.lidar_yaw)) if value}

    def locate(self, quantity: str) -> tuple[str, int | None]:
        """Return the sensor that a feedback law names, and the channel's index if it names one."""
        sensor, _, channel = quantity.partition(".")
        if quantity in self.sensors:
            return quantity, None
        if sensor not in self.sensors:
            raise ValueError(f"no sensor {sensor!r}; {nearest(sensor, self.sensors)}")
        channels = self.sensors[sensor].channels()
        if channel not in channels:
            raise ValueError(f"{sensor} has no channel {channel!r}; {nearest(channel, channels)}")
        return sensor, channels.index(channel)

    @model_validator(mode="after")
    def _parts_agree(self) -> Robot:
        Quantities(self)
        if self.simulator and self.simulator.commands.bits and self.motors.takes_positions():
            raise ValueError("simulator.commands.bits: it cannot go with joints that take positions")
        if zone := self.safety.stop_zone:
            self._need_guarding_sensor("safety.stop_zone.sensor", zone.sensor, LaserScan)
            if not isinstance(self.motors, Twist):
                raise ValueError("safety.stop_zone: it needs motors of type twist")
            if getattr(self.sensors[zone.sensor], "mount", None) and self.stated_mount(zone.sensor):
                raise ValueError(
                    f"safety.stop_zone: drop lidar_x_m and lidar_yaw, since {zone.sensor} has a mount"
                )
        if isinstance(self.motors, Joints) and self.motors.state:
            self._need_guarding_sensor("motors.state", self.motors.state, JointState)
        for law in filter(None, (axis.feedback for axis in self.motors.axes())):
            for channel in law.channels():
                self._need_feedback_channel(channel)
        types = self.subscriptions()
        for name, sensor in self.sensors.items():
            for topic, kind in sensor.subscriptions().items():
                if types[topic] != kind:
                    raise ValueError(f"sensors.{name}: {topic} cannot be both {kind} and {types[topic]}")
        try:
            self.shape()
        except ValidationError as error:
            raise ValueError(f"sensors and motors: {explain(error, BodyShape)}") from None
        return self

    def _need_feedback_channel(self, channel: str) -> None:
        try:
            sensor, index = self.locate(channel)
        except ValueError as error:
            raise ValueError(f"motors: feedback: {error}") from None
        if index is None or isinstance(self.sensors[sensor], Goal | Transform):
            raise ValueError(
                f"motors: feedback: {channel!r} must be one channel, of any sensor but a goal or a transform"
            )
        if self.motors.takes_positions():
            raise ValueError("motors: feedback: joints that take positions have a controller of their own")
        self._need_guarding_sensor("motors: feedback", sensor, type(self.sensors[sensor]))

    def _need_guarding_sensor(self, key: str, name: str, kind: type[Sensor]) -> None:
        if not isinstance(self.sensors.get(name), kind):
            raise ValueError(f"{key}: no sensor named {name!r} reads {kind.message_type}")
        if self.sensors[name].timeout_s is None:
            raise ValueError(f"sensors.{name}.timeout_s: a sensor that safety rests on needs one")
