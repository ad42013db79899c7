import math

import numpy as np
import pytest
from helpers import document, joints, robot, scan, sizes_of

from sapience_ros.body.reflex import Reflex
from sapience_ros.brain.signals import MotorCommand, Observation, Source


def around(*obstacles):
    ranges = np.full(360, 3.0)
    for degrees, distance in obstacles:
        ranges[degrees] = distance
    return scan(ranges, least=0.05)


def reflex_of(body):
    return Reflex(body, sizes_of(body))


def act(reflex, levels, message=None, now_s=0.0, **flags):
    if message:
        reflex.receive(reflex.guards[0].sensor.topic, message, now_s)
    bid = MotorCommand(reflex.sizes, active=True, levels=levels)
    return reflex.act(Observation(reflex.sizes, **{"armed": True, **flags}), {Source.DELIBERATE: bid}, now_s)


def base(**linear):
    return reflex_of(
        robot(
            motors=document()["motors"] | {"linear": {"min": -0.2, "max": 0.2, "acceleration": 9, **linear}}
        )
    )


def test_speed_and_acceleration_are_limited_but_a_stop_is_at_once():
    reflex, speeds = base(acceleration=0.8), []
    for _ in range(4):
        executed = act(reflex, [50, 0], around())
        speeds.append(reflex.command[0])
    assert speeds == pytest.approx([0.08, 0.16, 0.2, 0.2])
    assert executed.physical[0] == 1
    assert act(reflex, [np.nan, 0], around()).source == Source.STOP
    assert not reflex.command.any()


@pytest.mark.parametrize(
    ("speed", "obstacle", "stops"),
    [
        (1, (0, 0.165), True),
        (1, (0, 0.175), False),
        (1, (80, 0.15), True),
        (1, (180, 0.13), False),
        (-1, (180, 0.16), True),
        (-1, (0, 0.13), False),
        (0, (0, 0.13), False),
        (1, (0, np.nan), False),
        (1, (0, 0), False),
        (1, (0, -np.inf), True),
    ],
)
def test_the_stop_zone_fits_the_direction_of_travel(speed, obstacle, stops):
    reflex = base()
    executed = act(reflex, [speed, 1], around(obstacle))
    assert executed.protective_stop == stops
    assert reflex.command.any() != stops
    assert executed.levels.tolist() == [speed, 1]  # so that the choice is what gets punished


def test_the_zone_follows_the_lidar_s_mounting():
    zone = {"sensor": "scan", "radius_m": 0.12, "lidar_x_m": 0.1, "lidar_yaw": math.pi, "braking": 2.5}
    for obstacle, stops in (((180, 0.06), True), ((180, 0.08), False), ((0, 0.2), False)):
        assert (
            act(reflex_of(robot(safety={"stop_zone": zone})), [1, 0], around(obstacle)).protective_stop
            == stops
        )


@pytest.mark.parametrize("cause", ["disarmed", "fault", "silent lidar", "empty scans", "emergency"])
def test_what_stops_the_robot(cause):
    reflex = base()
    assert act(reflex, [1, 1], around()).source == Source.DELIBERATE
    if cause != "fault":  # which leaves a person free to drive
        reflex.teleop(np.array([0.1, 0.0]), 0.4)
    reflex.emergency = cause == "emergency"
    message = {"silent lidar": None, "empty scans": scan([np.nan] * 9)}.get(cause, around())
    assert (
        act(reflex, [1, 1], message, 0.4, armed=cause != "disarmed", fault=cause == "fault").source
        == Source.STOP
    )
    assert not reflex.command.any()


def test_teleop_outranks_the_brain_for_a_moment_but_not_the_zone():
    reflex = base()
    reflex.teleop(np.array([0.1, 0.0]), 0)
    assert act(reflex, [-1, 1], around(), 0.1).source == Source.TELEOP
    assert reflex.command == pytest.approx([0.1, 0])
    assert act(reflex, [-1, 1], around((0, 0.15)), 0.2).protective_stop
    assert act(reflex, [-1, 1], around(), 0.5).source == Source.DELIBERATE


def test_position_joints_stay_in_their_travel_and_hold_on_a_stop():
    reflex = reflex_of(robot("rrbot"))
    assert reflex.message() is None
    positions = [0.5, -0.3]
    for _ in range(60):
        act(reflex, [1, 0], joints(["joint2", "joint1"], positions[::-1]))
        before, positions = positions, reflex.message().data
        assert 0 <= positions[0] - before[0] <= 0.05 + 1e-9
    assert positions == pytest.approx([1, -0.3], abs=1e-3)
    assert positions[0] <= 1
    for _ in range(30):  # blocked at 0.9
        act(reflex, [-1, 0], joints(["joint1", "joint2"], [0.9, -0.3]))
        assert reflex.message().data[0] >= 0.75 - 1e-9
    reflex.stop()
    assert reflex.message().data == pytest.approx([0.75, -0.3])
    reflex.receive("joint_states", joints(["joint1"], [0.8]), 0)  # it sags, and the hold must not follow
    reflex.stop()
    assert reflex.message().data == pytest.approx([0.75, -0.3])


@pytest.mark.parametrize("command", ["velocity", "effort"])
def test_nothing_pushes_a_joint_further_past_its_limit(command):
    reflex = reflex_of(robot("rrbot", motors=document("rrbot")["motors"] | {"command": command}))
    act(reflex, [1, -1], joints(["joint1", "joint2"], [1.1, 1.1]))
    assert reflex.message().data == pytest.approx([0, -0.2])


def test_a_trajectory_has_one_point_a_tick_away():
    body = robot("rrbot", motors=document("rrbot")["motors"] | {"message": "trajectory"})
    reflex = reflex_of(body)
    act(reflex, [0, 0], joints(["joint1", "joint2"], [0.1, 0.2]))
    message = reflex.message()
    assert message.points[0].time_from_start.nanosec == 100_000_000
    message.joint_names.reverse()
    assert body.motors.decode(message).tolist() == [0.2, 0.1]
