"""No message content crashes a codec or gets a command past the limits."""

from types import SimpleNamespace as Record

import numpy as np
import pytest
from helpers import document, robot, sizes_of
from hypothesis import given, settings
from hypothesis import strategies as st

from sapience_ros.body.pixels import BAYER, PLAIN, YUV
from sapience_ros.body.reflex import Reflex
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Executed, MotorCommand, Observation, Source

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def record(**fields):
    return st.builds(Record, **fields)


single = st.one_of(st.floats(-2, 2, width=32), st.floats(width=32))
double = st.one_of(st.floats(-2, 2), st.floats())
doubles = st.lists(double, max_size=3)
size = st.one_of(st.integers(0, 9), st.integers(0, 2**32 - 1))
header = record(
    stamp=record(sec=st.integers(-(2**31), 2**31 - 1), nanosec=size),
    frame_id=st.sampled_from(["", "odom", "map"]),
)
vector = record(x=double, y=double, z=double, w=double)
pose = record(position=vector, orientation=vector)
MESSAGES = {
    "scan": record(
        header=header,
        ranges=st.lists(single, max_size=9),
        angle_min=single,
        angle_increment=single,
        range_min=single,
        range_max=single,
    ),
    "range": record(header=header, range=single, min_range=single, max_range=single),
    "imu": record(
        header=header,
        angular_velocity=vector,
        linear_acceleration=vector,
        angular_velocity_covariance=st.tuples(double),
        linear_acceleration_covariance=st.tuples(double),
    ),
    "joint_states": st.one_of(
        record(
            header=header,
            name=st.lists(st.sampled_from(["joint1", "joint2", ""]), max_size=3),
            position=doubles,
            velocity=doubles,
        ),
        record(
            header=header,
            name=st.just(["joint1", "joint2"]),
            position=st.tuples(double, double),
            velocity=doubles,
        ),
    ),
    "image": record(
        header=header,
        encoding=st.sampled_from([*PLAIN, *YUV, *BAYER, "yuv"]),
        height=size,
        width=size,
        step=size,
        is_bigendian=st.booleans(),
        data=st.binary(max_size=99),
    ),
    "odom": record(
        header=header,
        pose=record(pose=pose),
        twist=record(twist=record(linear=vector, angular=vector)),
    ),
    "goal_pose": record(header=header, pose=pose),
    "array": record(data=doubles),
}
SENSORS = {
    "scan": {"type": "laser_scan", "topic": "scan"},
    "range": {"type": "range", "topic": "range"},
    "imu": {"type": "imu", "topic": "imu"},
    "joints": {
        "type": "joint_state",
        "topic": "joint_states",
        "joints": ["joint1", "joint2"],
        "continuous": ["joint1"],
        "velocity": True,
    },
    "image": {"type": "image", "topic": "image", "width": 3, "height": 2},
    "odom": {"type": "odometry", "topic": "odom", "pose": True},
    "goal": {"type": "goal", "topic": "goal_pose", "roam_m": 1},
    "array": {
        "type": "fields",
        "topic": "array",
        "message": "std_msgs/msg/Float64MultiArray",
        "paths": ["data[1]"],
    },
}


@pytest.mark.parametrize("name", SENSORS)
@seeded
@given(data=st.data())
def test_any_messages_give_a_well_formed_observation(name, data):
    body = robot(
        sensors={name: SENSORS[name]},
        reward={"terms": {"t": {"of": name, "squared": True, "weight": 1e9}}},
        safety={},
    )
    senses = Senses(body, sizes_of(body))
    for tick in range(3):
        for topic in body.subscriptions():
            senses.receive(topic, data.draw(MESSAGES[topic]), tick / 10)
        observation = senses.observe(Executed(senses.sizes, source=Source.HABIT), tick / 10)
        assert np.isfinite(observation.reward)
        assert not np.isinf(observation.data).any()


@pytest.mark.parametrize("command", ["twist", "position", "velocity", "effort"])
@seeded
@given(data=st.data())
def test_no_bid_teleop_or_reading_gets_a_command_past_the_limits(command, data):
    body = (
        robot("turtlebot3")
        if command == "twist"
        else robot("rrbot", motors=document("rrbot")["motors"] | {"command": command})
    )
    reflex = Reflex(body, sizes_of(body))
    topic, scale = reflex.guards[0].sensor.topic, reflex.scale
    for now_s in (0.0, 0.1, 0.2, 0.3):
        before = reflex.command
        reflex.receive(topic, data.draw(MESSAGES[topic]), now_s)
        if data.draw(st.booleans()):
            reflex.teleop(np.array(data.draw(st.tuples(double, double))), now_s)
        bid = MotorCommand(
            reflex.sizes, active=data.draw(single), levels=data.draw(st.tuples(single, single))
        )
        reflex.act(Observation(reflex.sizes, armed=True), {Source.HABIT: bid}, now_s)
        assert (scale.low - 1e-9 <= reflex.command).all()
        assert (reflex.command <= scale.high + 1e-9).all()
        assert (np.abs(reflex.command) - np.abs(before) <= scale.acceleration / 10 + 1e-9).all()
        if message := reflex.message():
            values = body.motors.decode(message)
            assert np.isfinite(values).all()
            if command == "position" and reflex.command.any():
                assert (np.abs(values) <= np.maximum(1, np.abs(reflex.joints.positions))).all()
