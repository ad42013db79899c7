"""ROS names as the robot file spells them."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import AfterValidator

from sapience_ros.brain.errors import SapienceError

NAMESPACE = "/sapience"


def _spelt_like(pattern: str, example: str) -> AfterValidator:
    def check(name: str) -> str:
        if not re.fullmatch(pattern, name, re.ASCII):
            raise ValueError(f"{name!r} is not a name like {example}")
        return name

    return AfterValidator(check)


Topic = Annotated[str, _spelt_like(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", "scan or /robot/scan")]
MessageType = Annotated[str, _spelt_like(r"[a-z]\w*/msg/[A-Z]\w*", "std_msgs/msg/Float32")]
Name = Annotated[str, _spelt_like(r"[A-Za-z_]\w*", "front_scan")]
FieldPath = Annotated[str, _spelt_like(r"[a-z]\w*(\.[a-z]\w*|\[\d{1,9}\])*", "twist.linear.x or data[2]")]


def checked_namespace(namespace: str) -> str:
    """Return a namespace as ROS spells it: with a leading slash and no trailing one."""
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+|/", name := "/" + namespace.strip("/"), re.ASCII):
        raise SapienceError(f"namespace: {namespace!r} is not a name like /robot1")
    return name


def robot_topic(namespace: str, topic: str) -> str:
    """Return the full name of a robot file's topic.

    A relative one is under the robot's namespace: the brain's, less a final `/sapience`.
    """
    if topic.startswith("/"):
        return topic
    return f"{checked_namespace(namespace).removesuffix(NAMESPACE).rstrip('/')}/{topic}"
