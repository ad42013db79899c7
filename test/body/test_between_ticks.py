import numpy as np
import pytest
from helpers import document, joints, robot, scan, sizes_of

from sapience_ros.body.reflex import Reflex
from sapience_ros.brain.signals import MotorCommand, Observation, Source

LAW = {"of": "joints.pivot.sin", "gain": 2, "lowest": -0.5, "highest": 0.5}


def with_law(**law):
    axis = {"min": -1.5, "max": 1.5, "acceleration": 20, "feedback": LAW | law}
    return robot("pendulum", motors=document("pendulum")["motors"] | {"joints": {"pivot": axis}})


def act(reflex, levels, now_s):
    bid = MotorCommand(reflex.sizes, active=True, levels=levels)
    return reflex.act(Observation(reflex.sizes, armed=True), {Source.DELIBERATE: bid}, now_s)


def test_the_stop_zone_acts_on_the_scan_and_the_next_tick_reports_it():
    reflex = Reflex(robot(), sizes_of(robot()))
    reflex.receive("scan", scan([2.0] * 36), 0.0)
    act(reflex, [1, 0], 0.0)
    assert not reflex.react(0.02)
    reflex.receive("scan", scan([0.16] + [2.0] * 35), 0.04)
    assert reflex.react(0.04)
    assert not reflex.command.any()
    assert act(reflex, [-1, 0], 0.1).protective_stop


def test_the_law_follows_the_sensor_within_the_limits_until_a_stop():
    reflex = Reflex(with_law(), sizes_of(with_law()))

    def answer(angle, now_s):
        reflex.receive("joint_states", joints(["pivot"], [angle], [0.0], now_s), now_s)
        return reflex.react(now_s), round(float(reflex.command[0]), 2)

    assert answer(0.0, 0.0) == (False, 0)
    assert act(reflex, [0.5], 0.0).physical == 0.5
    assert answer(np.arcsin(0.2), 0.03) == (True, 0.1)
    assert answer(-1.5, 0.04) == (True, 0.3)  # held to the acceleration
    assert answer(np.nan, 0.08) == (True, 0)
    reflex.stop()
    assert answer(1.0, 0.09) == (False, 0)


@pytest.mark.parametrize("channel", ["joints", "joints.pivot.tan", "elbow.x"])
def test_a_law_needs_a_real_channel(channel):
    with pytest.raises(ValueError, match="feedback"):
        with_law(of=channel)
