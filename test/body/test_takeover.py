"""A person always wins."""

import numpy as np
import pytest
from body.mocks import Body, base, lidar, odometry
from helpers import document, robot

from sapience_ros.brain.signals import Source


def press(body, *command):
    body.reflex.teleop(np.array(command, float), body.now_s)


def test_one_press_of_stop_holds_for_three_seconds_and_says_when_it_hands_back():
    body, said = base(), []
    body.tick(scan=lidar())
    press(body, 0, 0)
    for _ in range(30):
        assert body.tick(scan=lidar()) == [0, 0]
        said.append(body.said())
    assert "drives again in 3 s" in said[5]
    assert "drives again in 1 s" in said[25]
    body.tick(scan=lidar())
    assert body.tick(scan=lidar())[0] > 0


@pytest.mark.parametrize("idle", [(0, 0), (0.001, -0.004)])
def test_an_idle_joystick_holds_the_robot_is_not_imitated_and_is_reported(idle):
    body = base()
    for _ in range(60):
        press(body, *idle)
        assert body.tick(scan=lidar()) == [0, 0]
        assert body.seen.gap
        assert body.executed.source == Source.STOP
    assert "not imitated" in body.notices()["teleop"]


def test_a_short_pause_in_the_driving_is_imitated():
    body, sources = base(), []
    for tick in range(20):
        press(body, 0.1 * (tick < 3), 0)
        assert any(body.tick(scan=lidar())) == (tick < 3)
        sources.append(body.executed.source)
    assert sources[:12] == [Source.TELEOP] * 12
    assert sources[13:] == [Source.STOP] * 7


def test_stop_also_stops_a_base_of_fixed_speed():
    motors = document("line_follower")["motors"]
    body = Body(robot(sensors={"scan": document()["sensors"]["scan"]}, motors=motors, reward={}))
    assert body.tick([0], scan=lidar()) == [0.2, 0]
    press(body, 0, 0)
    assert body.tick([0], scan=lidar()) == [0, 0]


def test_a_person_drives_while_the_robot_waits_for_a_goal_but_not_blind():
    body = Body(
        robot(
            sensors=document("turtlebot3")["sensors"] | {"goal": {"type": "goal", "topic": "goal"}}, reward={}
        )
    )
    assert body.tick(scan=lidar(), odom=odometry(0)) == [0, 0]
    assert "waiting for a goal" in body.said()
    press(body, 0.1, 0.5)
    assert body.tick(scan=lidar(), odom=odometry(0)) == pytest.approx([0.1, 0.5])
    assert body.tick(scan=lidar(rest=np.nan), odom=odometry(0)) == [0, 0]


def test_a_takeover_ends_a_recovery():
    body = base()
    body.tick(scan=lidar((0, 5, 0.18)))
    assert any(body.tick(scan=lidar((0, 5, 0.18))))
    press(body, 0, 0)
    assert body.tick(scan=lidar((0, 5, 0.18))) == [0, 0]
