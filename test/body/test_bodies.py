"""Holonomic and car-like bases, joints with a home, and further controllers."""

import cmath

import numpy as np
import pytest
from body.mocks import Body, lidar, pose_of, wall
from helpers import document, robot

from sapience_ros.brain.signals import Source
from sapience_ros.worlds.drivers import DriverTask
from sapience_ros.worlds.world import drive

BOTH_WAYS = {"min": -0.3, "max": 0.3, "acceleration": 2.5}
HOMED = {"home": 0.5, "min": -0.2, "max": 0.4, "speed": 2.0}


def base(**keys):
    motors = document()["motors"] | {"linear": BOTH_WAYS} | keys
    return Body(robot(sensors={"scan": document()["sensors"]["scan"]}, motors=motors, reward={}))


def legs(second=HOMED, **keys):
    motors = document("rrbot")["motors"] | {"joints": {"joint1": HOMED, "joint2": second}} | keys
    return Body(robot("rrbot", motors=motors))


def follow(body, levels, ticks, pose=(0.5, 0.5), **keys):
    """Return the targets that are sent to joints that obey exactly."""
    targets = []
    for _ in range(ticks):
        targets.append(pose := body.tick(levels, joint_states=pose_of(*pose), **keys) or pose)
    return np.array(targets)


def test_a_holonomic_base_slides_on_an_arc():
    assert drive(np.zeros(3), np.array([0.0, 1.0, 1.0]), np.pi) == pytest.approx([-2, 0, np.pi])


@pytest.mark.parametrize("towards", np.radians([0, 50, 90, 180, 235, 270]))
def test_a_holonomic_base_never_slides_into_a_wall_and_slides_clear_of_it(towards):
    body, way = base(sideways=BOTH_WAYS), cmath.rect(1, towards)
    assert body.tick([-way.real, 0, -way.imag], scan=wall(0.16, towards)) != [0, 0, 0]
    body.reflex.stop()
    assert body.tick([way.real, 0, way.imag], scan=wall(0.16, towards)) == [0, 0, 0]
    assert body.executed.protective_stop
    forward, turning, left = body.tick([way.real, 0, way.imag], scan=wall(0.16, towards))
    assert body.executed.source == Source.RECOVERY
    assert (complex(forward, left) / way, turning) == (pytest.approx(-0.15, abs=0.01), 0)


def test_a_holonomic_base_does_not_slide_where_it_cannot_see():
    body = base(sideways=BOTH_WAYS)
    assert body.tick([0.2, 1, 1], scan=lidar((70, 110, np.nan))) == [0, 1.5, 0]
    assert body.tick([0, 0, -1], scan=lidar((70, 110, np.nan)))[2] < 0


def test_a_car_never_turns_more_tightly_than_it_can_nor_on_the_spot():
    body, random, tightest = base(turning_radius_m=0.5), np.random.default_rng(0), 0
    for levels in random.uniform(-1, 1, (200, 2)):
        speed, turning = body.tick(levels, scan=lidar(*[(-30, 30, np.nan)] * (random.random() < 0.3)))
        assert abs(turning) <= abs(speed) / 0.5
        tightest = max(tightest, abs(turning))
    assert tightest > 0.5


def test_a_car_backs_away_from_a_wall_with_its_nose_swinging_clear():
    body = base(turning_radius_m=0.5)
    assert body.tick([1, 0], scan=wall(0.16, 0.5)) == [0, 0]
    assert body.tick([1, 0], scan=wall(0.16, 0.5)) == pytest.approx([-0.15, -0.3])


@pytest.mark.parametrize("name", ["arena_holonomic", "arena_car"])
def test_a_reckless_driver_touches_nothing_and_is_freed(name):
    random = np.random.default_rng(0)
    held = random.uniform(-1, 1, (30, len(robot(name).shape().motors))).repeat(40, axis=0)
    levels = iter(np.where(np.arange(held.shape[1]) == 1, held / 4, np.sign(held)))
    task = DriverTask(lambda _: next(levels), robot(name, simulator={"world": "arena", "teleport": False}), 0)
    sources, stops = [], 0
    for _ in held:
        _, executed = task.tick()
        assert not task.simulation.world.contact
        sources.append(executed.source)
        stops += executed.protective_stop
    assert stops >= 5
    assert 0 < np.convolve(np.equal(sources, Source.RECOVERY), np.ones(50)).max() < 40


def test_a_level_is_a_target_around_home_which_is_reached_at_the_joint_s_speed():
    body = legs()
    assert follow(body, [1, -1], 3) == pytest.approx(np.array([[0.7, 0.3], [0.9, 0.3], [0.9, 0.3]]))
    assert body.executed.physical == pytest.approx([1, -1])


def test_a_target_keeps_within_the_travel():
    assert 0.59 < follow(legs(HOMED | {"upper": 0.6}), [1, 1], 30)[:, 1].max() <= 0.6


def test_joints_that_start_far_from_home_all_come_slowly():
    targets = follow(legs(), [1, 1], 40, pose=(-1, 0.5))
    assert np.abs(np.diff(targets[:24], axis=0, prepend=[[-1, 0.5]])).max() == pytest.approx(0.05)
    assert targets[-1] == pytest.approx([0.9, 0.9])


@pytest.mark.parametrize("cause", ["emergency", "teleop", "bid", "disarmed", "silence"])
def test_a_stop_keeps_the_last_target_and_does_not_go_home(cause):
    body = legs()
    pose = follow(body, [1, -1], 3)[-1].tolist()
    body.reflex.emergency = cause == "emergency"
    if cause == "teleop":
        body.reflex.teleop(np.zeros(2), body.now_s)
    body.now_s += 0.5 * (cause == "silence")
    state = {} if cause == "silence" else {"joint_states": pose_of(*pose)}
    levels = [np.nan if cause == "bid" else -1, 1]
    assert body.tick(levels, armed=cause != "disarmed", **state) == pose


def test_joints_whose_driver_restarts_lying_down_are_not_snapped_back():
    body = legs(HOMED | {"speed": 20})
    follow(body, [1, 1], 3)
    body.now_s += 2
    assert [body.tick([1, 1], joint_states=pose_of(0.9, -0.5)) for _ in range(20)] == [None] * 20
    assert "disarm and arm again" in body.said()


def test_a_person_gives_offsets_from_home():
    body = legs()
    body.reflex.teleop(np.array([0.1, -9]), body.now_s)
    assert follow(body, [1, 1], 2)[-1] == pytest.approx([0.6, 0.3])


GRIPPER = {"topic": "g", "joints": ["joint1"], "message": "gripper", "max_effort": 5}


def test_each_controller_gets_its_own_joints_in_its_own_message():
    gripper = {"topic": "gripper", "joints": ["joint1"], "message": "trajectory"}
    (arm, arm_axes), (hand, hand_axes) = legs(others={"gripper": gripper}).robot.motors.controllers()
    assert (list(arm.joints), arm_axes, arm.topic) == (
        ["joint2"],
        [1],
        "forward_position_controller/commands",
    )
    assert (hand.encode(np.ones(1), 0.1).joint_names, hand_axes, hand.topic) == (["joint1"], [0], "gripper")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: legs({"min": -1, "max": 1}), "joint2 has none"),
        (lambda: legs(HOMED | {"speed": None}), "home and speed together"),
        (lambda: legs(HOMED | {"min": 0.3, "max": 0.7}), "offsets from home"),
        (lambda: legs(HOMED | {"upper": 0.4}), "not between lower and upper"),
        (lambda: legs(command="velocity"), "needs `command: position`"),
        (lambda: legs(others={"g": {"topic": "g", "joints": ["joint3"]}}), "'joint3' is not in joints"),
        (lambda: legs(others={"g": {"topic": "g", "joints": ["joint1", "joint2"]}}), "at least one joint"),
        (lambda: legs(topic="g", others={"g": {"topic": "/g", "joints": ["joint1"]}}), "a topic of its own"),
        (lambda: legs(others={"g": GRIPPER | {"max_effort": None}}), "max_effort together"),
        (lambda: legs(others={"g": GRIPPER | {"joints": ["joint1", "joint2"]}}), "one joint"),
        (lambda: base(sideways=BOTH_WAYS, turning_radius_m=1), "only one of"),
    ],
)
def test_a_body_that_makes_no_sense_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
