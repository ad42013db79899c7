"""Sensor codecs: each kind's keys in the robot file, and how its messages become numbers.

Messages are read by attribute, so those of rclpy, of bags and of the built-in simulators all work. A
channel whose value is unknown is NaN. A message that cannot be used raises `ValueError`.
"""

from sapience_ros.body.frames import stamp_s
from sapience_ros.body.sensors.base import Memory, Message, Sensor, SensorFaultError
from sapience_ros.body.sensors.odometry import Odometry, yaw_of
from sapience_ros.body.sensors.plain import Fields, Imu
from sapience_ros.body.sensors.ranging import LaserScan, Range
from sapience_ros.body.sensors.transform import Transform

__all__ = [
    "Fields",
    "Imu",
    "LaserScan",
    "Memory",
    "Message",
    "Odometry",
    "Range",
    "Sensor",
    "SensorFaultError",
    "Transform",
    "stamp_s",
    "yaw_of",
]
