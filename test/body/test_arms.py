"""Joints move only on fresh, valid positions, and never faster or further than their limits."""

from types import SimpleNamespace as Record

import numpy as np
import pytest
from body.mocks import Body, arm, pose_of
from helpers import document, joints, robot


def follow(body, ticks, position=0.0, share=1.0, levels=(1, 0)):
    """Let joint1 close a share of its error on each tick. Return where it ends, and the last target."""
    for _ in range(ticks):
        target = body.tick(levels, joint_states=pose_of(position))[0]
        position += share * (target - position)
    return position, target


def test_an_arm_that_was_moved_in_the_dark_gets_nothing_until_its_pose_is_fresh():
    body = arm()
    follow(body, 3, -0.9, levels=(0, 0))
    for _ in range(10):
        body.tick(armed=False)
    assert [body.tick() for _ in range(20)] == [None] * 20
    assert "nothing arrives on joint_states" in body.said()
    sent = [body.tick((0, 0), joint_states=pose_of(0.9)) for _ in range(5)]
    assert sent[-1] == [0.9, 0]
    assert all(target in (None, [0.9, 0]) for target in sent)


def test_when_joint_states_drop_out_the_last_target_is_held():
    body = arm()
    _, last = follow(body, 8, share=0.2)
    sent = [target[0] for _ in range(30) if (target := body.tick())]
    assert np.diff([last, *sent]).min() >= 0
    assert len(set(sent[3:])) == 1


def test_a_driver_that_restarts_elsewhere_is_not_sent_the_old_target():
    body = arm()
    follow(body, 3, 0.9)
    for _ in range(20):
        body.tick()
    assert [body.tick(joint_states=pose_of(-0.9)) for _ in range(10)] == [None] * 10
    assert "disarm and arm again" in body.said()
    body.tick(armed=False, joint_states=pose_of(-0.9))
    assert body.tick((0, 0), joint_states=pose_of(-0.9)) == [-0.9, 0]


@pytest.mark.parametrize("every", [1, 10])
@pytest.mark.parametrize("publishers", [(), ("driver", "gui")], ids=["unnamed", "named"])
def test_two_publishers_that_disagree_stop_the_arm_and_are_named(publishers, every):
    body = arm()
    position, last = follow(body, 3, 0.8)
    for tick in range(30):
        body.hear("joint_states", pose_of(position), *publishers[:1])
        if tick % every == 0:
            body.hear("joint_states", pose_of(0.0), *publishers[1:])
        assert body.tick() in (None, [last, 0])
    assert all(name in body.notices()["conflict:joint_states"] for name in ("joint1", *publishers))
    for _ in range(25):
        target = body.tick((-1, 0), joint_states=pose_of(position))
    assert target[0] < last


@pytest.mark.parametrize("command", ["velocity", "effort"])
@pytest.mark.parametrize(
    ("message", "within_ticks"),
    [(lambda: pose_of(np.nan), 0), (lambda: pose_of(np.inf), 0), (lambda: joints(["joint2"], [0.0]), 3)],
    ids=["NaN", "infinite", "missing"],
)
def test_one_bad_joint_stops_the_arm_and_is_named(command, message, within_ticks):
    body = arm(command)
    assert body.tick((1, 1), joint_states=pose_of(0.0))[0] > 0
    sent = [body.tick((1, 1), joint_states=message()) for _ in range(10)]
    assert sent[within_ticks:] == [[0, 0]] * (10 - within_ticks)
    assert "'joint1'" in body.said()


def test_a_position_after_a_run_of_repeats_must_be_confirmed():
    body, repeat = arm("velocity"), pose_of(0.9)
    for _ in range(10):
        body.tick(joint_states=repeat)
    assert body.tick(joint_states=pose_of(-0.6)) == [0, 0]


def test_a_stuck_encoder_does_not_let_a_joint_past_its_travel():
    body = arm("velocity")
    travelled = sum(body.tick(joint_states=pose_of(0.5))[0] / 10 for _ in range(100))
    assert 0.45 < travelled <= 0.5
    assert body.tick((-1, 0), joint_states=pose_of(0.5))[0] < 0


@pytest.mark.parametrize("exploring", [False, True])
def test_a_controller_that_closes_1_percent_a_cycle_is_reported_and_a_brisk_one_is_not(exploring):
    for share in (0.01, 0.6):
        body, position, random, said = arm(), -0.9, np.random.default_rng(0), []
        for _ in range(45):
            levels = random.uniform(-1, 1, 2) * [1, 0] if exploring else (1, 0)
            position, _ = follow(body, 1, position, share, levels)
            said.append(body.notices().get("tracking:joint1", ""))
        assert any("follows too slowly" in text for text in said) == (share == 0.01)


def test_a_feedback_law_reads_a_fields_sensor():
    sensor = {"type": "fields", "topic": "tilt", "message": "geometry_msgs/msg/Vector3", "paths": ["x", "y"]}
    law = {"of": "tilt.x", "gain": 2, "lowest": -0.5, "highest": 0.5}
    motors = document("pendulum")["motors"] | {"joints": {"pivot": {"min": -9, "max": 9, "feedback": law}}}
    body = Body(robot("pendulum", sensors={"tilt": sensor}, motors=motors, reward={}))
    assert [each.message_type for each in body.robot.guarding_sensors()] == ["geometry_msgs/msg/Vector3"]
    assert body.tick([1], tilt=Record(x=0.25, y=np.nan)) == [0.5]
    assert body.tick([1], tilt=Record(x=np.nan, y=0.0)) == [0]
    assert "tilt.x" in body.said()
