import re

import numpy as np
import pytest
from helpers import ROOT, document, robot, small_brain
from rosidl_adapter.parser import parse_message_file
from std_msgs.msg import Float32MultiArray

from sapience_ros.brain.signals import Belief, Choice, Done, fields
from sapience_ros.brain.wiring import TOPICS
from sapience_ros.nodes import wire
from sapience_ros.nodes.messages import fill, message_class

KINDS = {kind.__name__: kind for kind in (*TOPICS.values(), Done)}
SIZES = small_brain().sizes


@pytest.mark.parametrize("name", sorted(KINDS.keys() | {path.stem for path in (ROOT / "msg").iterdir()}))
def test_the_code_keeps_each_contract(name):
    declared = []
    for field in parse_message_file("sapience_ros", str(ROOT / f"msg/{name}.msg")).fields:
        assert field.type.type == "float32"
        comment = " ".join(field.annotations["comment"])
        # rosidl takes a comment's only bracket for the unit.
        shape = field.annotations.get("unit") or "".join(re.findall(r"^\[(.*?)\]", comment))
        assert comment
        assert field.type.is_array == bool(shape)
        declared.append((field.name, tuple(shape.split(", ")) if shape else ()))
    assert declared == [(key, field.dimensions) for key, field in fields(KINDS[name]).items()]
    assert declared == sorted(declared, key=lambda field: bool(field[1]))  # scalars come first


def test_the_header_outlasts_float32():
    choice = Choice(SIZES, dopamine=0.1, levels=-1)
    choice.stale = True
    message = wire.encode(choice, wire.Header(2**35 + 1, 1_798_719_304.207, wire.Flag.SAVE))
    assert message.data[message.layout.data_offset + 1] == np.float32(0.1)
    received, header = wire.decode(message, Choice, SIZES)
    assert (received.data == choice.data).all()
    assert received.stale
    assert header == (2**35 + 1, pytest.approx(1_798_719_304.207, abs=1e-5, rel=0), wire.Flag.SAVE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([1.0], "1 numbers"),
        (Belief(SIZES, slots=1e6).data, "slots"),
        (Belief(SIZES, slots=-1).data, "slots"),
        (Belief(SIZES, origins=1e6).data, "origins"),
        (Belief(SIZES, weights=np.nan).data, "finite"),
    ],
)
def test_a_malformed_signal_never_reaches_a_kernel(data, cause):
    with pytest.raises(ValueError, match=cause):
        wire.decode(Float32MultiArray(data=list(map(float, data))), Belief, SIZES)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("arena", {}),
        ("arena", {"stamped": True}),
        ("rrbot", {}),
        ("rrbot", {"message": "float32"}),
        ("rrbot", {"message": "trajectory"}),
    ],
)
def test_every_kind_of_motor_makes_a_real_message(name, keys):
    from rclpy.serialization import deserialize_message, serialize_message

    motors = robot(name, motors=document(name)["motors"] | keys).motors
    kind = message_class(motors.message_type())
    data = serialize_message(fill(kind(), motors.encode(np.array([0.25, -0.5]), 0.1)))
    assert motors.decode(deserialize_message(data, kind)).tolist() == [0.25, -0.5]
