"""A robot's `Senses` and `Reflex` on simulated time, and the messages to feed them."""

import math
from types import SimpleNamespace as Record

import numpy as np
from helpers import document, header, joints, robot, scan, sizes_of

from sapience_ros.body.reflex import Reflex
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Executed, MotorCommand, Source

DEGREES = np.arange(360)


class Body:
    """Each message is stamped with the time of its tick, less `late_s`, unless it already has a stamp."""

    def __init__(self, body):
        self.robot, self.sizes = body, sizes_of(body)
        self.senses, self.reflex = Senses(body, self.sizes), Reflex(body, self.sizes)
        self.executed, self.now_s = Executed(self.sizes), 1000.0

    def hear(self, topic, message, *publisher, late_s=0.0):
        if hasattr(message, "header") and not message.header.stamp.sec:
            message.header.stamp = header(self.now_s - late_s).stamp
        for part in (self.senses, self.reflex):
            part.receive(topic, message, self.now_s, *publisher)

    def tick(self, levels=(1, 0), *, armed=True, **messages):
        """Return the values that are sent, or None."""
        for topic, message in messages.items():
            self.hear(topic, message)
        self.seen = self.senses.observe(self.executed, self.now_s)
        self.seen.armed = armed
        return self.act(levels)

    def act(self, levels):
        bid = MotorCommand(self.sizes, active=True, levels=levels)
        self.executed = self.reflex.act(self.seen, {Source.DELIBERATE: bid}, self.now_s)
        message = self.reflex.message()
        self.now_s += 1 / self.robot.rate_hz
        return message and self.robot.motors.decode(message).tolist()

    def notices(self):
        return self.senses.notices(self.now_s) | self.reflex.notices(self.now_s)

    def said(self):
        return "\n".join(self.notices().values())


def base(speed=0.22, mount=None, acceleration=2.5, **zone):
    """A base with only a lidar, that can reverse."""
    lidar = {"type": "laser_scan", "topic": "scan"} | ({"mount": mount} if mount else {})
    outline = {} if "footprint" in zone else {"radius_m": 0.11}
    return Body(
        robot(
            sensors={"scan": lidar},
            motors=document()["motors"]
            | {"linear": {"min": -speed, "max": speed, "acceleration": acceleration}},
            reward={},
            safety={"stop_zone": {"sensor": "scan", "margin_m": 0.09} | outline | zone},
        )
    )


def arm(command="position"):
    return Body(robot("rrbot", motors=document("rrbot")["motors"] | {"command": command}))


def pose_of(first, second=0.0):
    return joints(["joint1", "joint2"], [first, second])


def lidar(*arcs, rest=2.0, least=0.12, most=3.5, frame="base_link"):
    """Return a scan of 360 rays. Each arc is its first and last degree, and a range."""
    ranges = np.array(np.broadcast_to(rest, 360))
    for first, last, distance in arcs:
        ranges[np.arange(first, last + 1) % 360] = distance
    message = scan(ranges, least=least)
    message.range_max, message.header.frame_id = most, frame
    return message


def wall(distance, towards=0.0):
    """Return a scan of a straight wall, at some angle from the scan's zero, in a large room."""
    facing = np.cos(np.radians(DEGREES) - towards)
    return lidar(rest=np.minimum(distance / np.maximum(facing, 1e-9), 6.0), least=0.02, most=8.0)


def xyz(x=0.0, y=0.0, z=0.0, w=1.0):
    return Record(x=x, y=y, z=z, w=w)


def odometry(x, y=0.0, yaw=0.0, speed=0.0, turning=0.0):
    pose = Record(position=xyz(x, y), orientation=turned(yaw))
    twist = Record(linear=xyz(speed), angular=xyz(z=turning))
    return Record(header=header(), pose=Record(pose=pose), twist=Record(twist=twist))


def goal(x, y=0.0, frame="odom", yaw=0.0):
    return Record(header=header(frame=frame), pose=Record(position=xyz(x, y), orientation=turned(yaw)))


def turned(yaw):
    return xyz(0, 0, math.sin(yaw / 2), math.cos(yaw / 2))


def tf(parent, child, x=0.0, y=0.0, yaw=0.0, seconds=0.0):
    transform = Record(translation=xyz(x, y), rotation=turned(yaw))
    return Record(
        transforms=[Record(header=header(seconds, parent), child_frame_id=child, transform=transform)]
    )
