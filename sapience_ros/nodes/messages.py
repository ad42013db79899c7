"""ROS message classes by name, and messages from the plain records of `body` and `worlds`."""

from __future__ import annotations

import array
import importlib
from types import SimpleNamespace as Record
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile

from sapience_ros.body.sensors import Message
from sapience_ros.brain.errors import SapienceError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWS = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def message_class(name: str) -> Any:
    """Return the class of a type such as `std_msgs/msg/Bool`."""
    package, _, kind = name.rpartition("/")
    try:
        return getattr(importlib.import_module(package.replace("/", ".")), kind)
    except (ImportError, AttributeError):
        raise SapienceError(f"the message type {name} is not installed, or is misspelt") from None


def fill(message: Message, record: Record) -> Message:
    """Copy a record's fields into a message, and return the message."""
    for name, value in vars(record).items():
        if isinstance(value, Record):
            fill(getattr(message, name), value)
        elif isinstance(value, np.ndarray):
            setattr(message, name, array.array(value.dtype.char, value.tobytes()))
        elif isinstance(value, list) and value and isinstance(value[0], Record):
            kind = message.get_fields_and_field_types()[name].removeprefix("sequence<").removesuffix(">")
            setattr(
                message,
                name,
                [fill(message_class(kind.replace("/", "/msg/"))(), item) for item in value],
            )
        else:
            setattr(message, name, value)
    return message
