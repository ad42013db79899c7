import math
from types import SimpleNamespace as Record

import numpy as np
import pytest
from helpers import header, joints, scan
from pydantic import TypeAdapter

from sapience_ros.body.robot import AnySensor
from sapience_ros.body.senses import Reading


def reading(kind, **keys):
    return Reading(TypeAdapter(AnySensor).validate_python({"type": kind, "topic": "t", **keys}))


def read(sensor, *messages, topic="t"):
    for message in messages:
        sensor.receive(topic, message, 0.0)
    return sensor.values.tolist()


def near(values):
    return pytest.approx(values, abs=1e-5, nan_ok=True)


def xyz(x, y=0.0, z=0.0, w=1.0):
    return Record(x=x, y=y, z=z, w=w)


def odometry(x, y, yaw):
    pose = Record(position=xyz(x, y), orientation=xyz(0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))
    return Record(
        header=header(),
        pose=Record(pose=pose),
        twist=Record(twist=Record(linear=xyz(0.2), angular=xyz(0, 0, -1))),
    )


def goal(x, y, frame="odom"):
    return Record(header=header(frame=frame), pose=Record(position=xyz(x, y)))


def test_invalid_ranges():
    values = read(reading("laser_scan", sectors=5), scan([0, np.nan, np.inf, -np.inf, 1], start=0.1))
    assert values == near([np.nan, np.nan, 0, 20, 1])


@pytest.mark.parametrize(("start", "turn"), [(0, 1), (-math.pi, 1), (2.0, -1), (-20, 1)])
def test_each_scan_is_binned_by_its_own_angles(start, turn):
    lidar = reading("laser_scan", sectors=8)
    for beams in (240, 257, 360, 0):
        step = turn * math.tau / max(beams, 1)
        wall = np.cos(start + step * np.arange(beams) - 1.2) > 0.99
        assert read(lidar, scan(np.where(wall, 0.5, 4), start, step)) == near([0.25, 2, *[0.25] * 6])
    assert lidar.dropped == 1


def test_a_range():
    ranger = reading("range")
    for distance, nearness in ((0.5, 2), (np.inf, 0), (-np.inf, 10), (np.nan, np.nan)):
        assert read(ranger, Record(range=distance, min_range=0.1, max_range=2)) == near([nearness])


def test_an_imu_part_that_is_not_measured_is_unknown():
    message = Record(
        angular_velocity=xyz(1, 2, 3),
        angular_velocity_covariance=[0],
        linear_acceleration=xyz(4),
        linear_acceleration_covariance=[-1],
    )
    assert read(reading("imu"), message) == near([1, 2, 3, np.nan, np.nan, np.nan])


def test_odometry():
    assert read(reading("odometry", pose=True), odometry(1, 2, math.pi / 2)) == near([0.2, -1, 1, 2, 0, 1])


def test_a_goal_is_seen_from_the_robot_and_used_up():
    sensor = reading("goal")
    read(sensor, odometry(1, 1, math.pi / 2), topic="odom")
    assert "waiting for a goal" in sensor.fault(0)
    assert read(sensor, goal(3, 1)) == near([2, -math.pi / 2])
    sensor.sensor.navigation(sensor.memory).end_attempt(succeeded=True)
    read(sensor, odometry(1, 1, math.pi / 2), topic="odom")
    assert "waiting for a goal" in sensor.fault(0)
    read(sensor, goal(3, 1, frame="map"))
    assert "'map'" in sensor.fault(0)


def test_a_roaming_robot_picks_its_own_goals():
    sensor, distances = reading("goal", roam_m=2), []
    for _ in range(50):
        distances.append(read(sensor, odometry(5, 5, 0), topic="odom")[0])
        sensor.sensor.navigation(sensor.memory).end_attempt(succeeded=False)
    assert 1 < min(distances) < max(distances) <= 2


def test_joints_are_merged_by_name_wrapped_and_differentiated():
    sensor = reading("joint_state", joints=["a", "b", "c"], continuous=["c"], velocity=True)
    read(sensor, joints(["c", "other", "a"], [-28.0, 9.0, 1.0], seconds=1.0))
    assert "'b'" in sensor.fault(0)
    values = read(
        sensor,
        joints(["b"], [2.0], [0.5], seconds=1.05),
        joints(["a", "c"], [1.2, -28.1 + 4 * math.tau], [np.nan, np.nan], seconds=1.1),
    )
    assert values == near([1.2, 2, 2, 0.5, math.cos(-28.1), math.sin(-28.1), -1])


def test_one_silent_half_of_the_joints_is_a_fault():
    sensor = reading("joint_state", joints=["a", "b"])
    sensor.receive("t", joints(["a", "b"], [0.0, 0.0], seconds=1), 1)
    for now in np.arange(1.1, 2, 0.1):
        sensor.receive("t", joints(["a"], [0.0], seconds=now), now)
    assert "'b'" in sensor.fault(2)


def image(encoding, rows, dtype, padding=0, big=False):
    pixels = np.array(rows, (">" if big else "<") + dtype)
    data = b"".join(row.tobytes() + b"\xff" * padding for row in pixels[:, None])
    return Record(
        encoding=encoding,
        height=len(rows),
        width=len(rows[0]),
        step=len(data) // len(rows),
        is_bigendian=big,
        data=data,
    )


def test_images_honour_step_encoding_and_byte_order():
    rgb = np.arange(18).reshape(2, 3, 3)
    camera = reading("image", width=3, height=2, colour=True)
    assert image("rgb8", rgb, "u1", padding=3).step == 12
    assert read(camera, image("rgb8", rgb, "u1", padding=3)) == list(range(18))
    assert read(camera, image("bgr8", rgb[..., ::-1], "u1")) == list(range(18))
    grey, rows = reading("image", width=2, height=1), [[7, 200]]
    for message in (
        image("mono8", rows, "u1"),
        image("16UC1", rows, "u2"),
        image("16UC1", rows, "u2", big=True),
        image("32FC1", rows, "f4", padding=4),
    ):
        grey.values[:] = 0
        assert read(grey, message) == [7, 200]
    short = image("mono8", [[1, 2], [3, 4]], "u1")
    short.data = short.data[:3]
    assert read(grey, short) == [7, 200]
    assert grey.dropped == 1


def test_any_field_by_path():
    sensor = reading("fields", message="my_msgs/msg/Thing", paths=["a.b[1].c", "on"])
    assert read(sensor, Record(a=Record(b=[None, Record(c=4)]), on=True)) == [4, 1]
    read(sensor, Record(a=Record(b=[]), on=True))
    assert "a.b[1].c" in sensor.problem
