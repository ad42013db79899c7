"""Nothing wrong is paid for or learned from, and whatever is not learned from has a cause."""

import math
from types import SimpleNamespace as Record

import numpy as np
import pytest
from body.mocks import Body, goal, lidar, odometry
from helpers import document, robot

from sapience_ros.brain.signals import Source


class Rover(Body):
    """A TurtleBot3 that drives along x at 0.2 m/s."""

    def __init__(self, **messages):
        super().__init__(
            robot("turtlebot3", reward={"terms": {"p": document()["reward"]["terms"]["progress"]}})
        )
        self.x = 0.0
        self.step(**messages)
        self.step()

    def step(self, off_m=0.0, off_rad=0.0, **messages):
        self.x += 0.02
        self.sent = self.tick(scan=lidar(), odom=odometry(self.x + off_m, 0, off_rad, 0.22), **messages)
        return self.seen.gap, round(self.seen.reward, 3)


@pytest.mark.parametrize("x", [5.0, 1.0, 3.3])
def test_a_new_goal_in_mid_attempt_is_no_progress(x):
    body = Rover(goal_pose=goal(3))
    assert [body.step(goal_pose=goal(3)), body.step(goal_pose=goal(x)), body.step()] == [
        (0, 0.2),
        (1, 0),
        (0, 0.2),
    ]


@pytest.mark.parametrize("error", [{"off_m": 10}, {"off_m": -0.2}, {"off_rad": 2}, {"off_m": math.nan}])
def test_one_wrong_odometry_message_is_no_progress(error):
    body = Rover(goal_pose=goal(3))
    assert [body.step(**error), body.step()] == [(1, 0), (1, 0)]
    body.step()
    assert body.step() == (0, 0.2)


def test_a_pose_that_is_far_off_is_kept_from_the_brain_and_reported():
    body = Rover(goal_pose=goal(3))
    body.step(off_m=10)
    assert body.seen.fault
    assert "odometry jumped by 10.02 m" in body.said()


def test_a_roaming_robot_keeps_its_ground_when_odometry_is_reset():
    body = Rover()
    before = body.seen.sensors[-2:].tolist()
    for _ in range(2):
        body.tick(scan=lidar(), odom=odometry(10, 5, 2))
    assert body.seen.sensors[-2:] == pytest.approx(before, abs=1e-4)


def test_a_target_that_jumps_in_any_sensor_is_no_progress():
    body = Body(robot("reacher", sensors={"offset": document("reacher")["sensors"]["offset"]}))
    seen = []
    for tick in range(50):
        body.tick(target_offset=Record(x=0.8 - tick / 100 + 0.4 * (tick >= 40), y=0.0))
        seen.append((body.seen.gap, round(body.seen.reward, 3)))
    assert seen[1:] == [(0, 0.1)] * 39 + [(1, 0)] + [(0, 0.1)] * 9
    assert "offset jumped" in body.said()


def test_a_robot_that_sets_off_after_a_long_rest_loses_one_tick_at_most():
    body, gaps = Body(robot("reacher", sensors={"offset": document("reacher")["sensors"]["offset"]})), 0
    for tick in range(70):
        body.tick(target_offset=Record(x=0.8 + tick % 2 * 1e-6 - max(tick - 50, 0) / 100, y=0.0))
        gaps += tick and body.seen.gap
    assert gaps <= 1


@pytest.mark.parametrize(("bad", "why"), [(goal(1, 1, "map"), "'map'"), (goal(math.nan), "not finite")])
@pytest.mark.parametrize("first", [{}, {"goal_pose": goal(3)}], ids=["roaming", "with a goal"])
def test_an_unusable_goal_is_refused_and_the_robot_carries_on(first, bad, why):
    body = Rover(**first)
    distance = body.seen.sensors[-2]
    assert not body.step(goal_pose=bad)[0]
    assert body.sent[0] > 0
    assert body.seen.sensors[-2] == pytest.approx(distance, abs=0.021)
    assert why in body.notices()["refused:goal"]


@pytest.mark.parametrize(
    ("obeys", "level", "reported"),
    [
        (lambda speed: speed, -1, False),
        (lambda speed: 0.9 * speed, 1, False),
        (lambda speed: max(speed, 0), 1, False),
        (lambda speed: max(speed, 0), -1, True),
        (lambda speed: 0.7 * speed, 1, True),
        (lambda speed: 1.5 * speed, 1, True),
        (lambda speed: -speed, 1, True),
    ],
)
def test_a_base_that_ignores_or_scales_a_command_is_reported_within_5_s(obeys, level, reported):
    motors = document()["motors"] | {"linear": {"min": -0.2, "max": 0.2}}
    body = Body(
        robot(sensors={"odom": {"type": "odometry", "topic": "odom"}}, motors=motors, reward={}, safety={})
    )
    sent, said = [0.0] * 3, False
    for _ in range(45):  # it answers 0.3 s late
        sent.append(body.tick([level, 0], odom=odometry(0, speed=obeys(sent[-3])))[0])
        said |= "tracking:linear" in body.notices()
    assert said == reported


@pytest.mark.parametrize(("name", "track_m", "most"), [("create3", 0.235, 0.306), ("turtlebot3", 0.16, 0.22)])
def test_no_wheel_of_a_shipped_base_is_asked_for_more_than_it_has(name, track_m, most):
    body, random, wheels = Body(robot(name)), np.random.default_rng(0), []
    for levels in random.choice([-1, 0, 1], (30, 2)).repeat(4, axis=0):
        speed, turning = body.tick(levels, scan=lidar(), odom=odometry(0))
        wheels.append(speed + abs(turning) * track_m / 2)
    assert max(wheels) == pytest.approx(most)


def test_a_reward_that_cannot_be_worked_out_is_not_learned_from_and_is_named():
    body = Body(robot("reacher", sensors={"offset": document("reacher")["sensors"]["offset"]}))
    for _ in range(20):
        body.tick(target_offset=Record(x=0.5, y=math.nan))
        assert body.seen.gap
    assert "was unknown (offset)" in body.said()


def test_a_lidar_with_unknown_sectors_still_counts_in_the_reward():
    terms = {"near": {"of": "scan", "squared": True, "weight": 1}}
    body = Body(robot(sensors={"scan": document()["sensors"]["scan"]}, reward={"terms": terms}))
    for _ in range(2):
        body.tick(scan=lidar((91, 269, np.nan), rest=1.0))
    assert not body.seen.gap
    assert 8 <= body.seen.reward <= 10


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"levels": [math.nan, 0]}, "no usable command"),
        ({"armed": False}, "disarmed"),
        ({"skip_s": 0.2}, "ticks were missed"),
        ({"rest": 0.15}, "freeing itself"),
        ({"rest": math.nan}, "blind"),
    ],
)
@pytest.mark.parametrize("every", [1, 3])
def test_every_wasted_tick_has_a_cause_which_is_named_within_5_s(trouble, words, every):
    body, said = Body(robot(sensors={"scan": document()["sensors"]["scan"]}, reward={})), ""
    for tick in range(45):
        now = dict(trouble if tick % every == 0 or "rest" in trouble else {})
        body.now_s += now.pop("skip_s", 0)
        body.tick(scan=lidar(rest=now.pop("rest", 2.0)), **now)
        assert bool(body.senses.gaps.latest) == body.seen.gap
        assert bool(body.reflex.causes.latest) == (
            body.executed.source < Source.TELEOP or body.executed.protective_stop
        )
        said += body.said()
    assert words in said
    for _ in range(12):
        body.tick(scan=lidar())
    assert body.notices() == {}
