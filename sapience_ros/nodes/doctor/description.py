"""What a robot's URDF says of its joints."""

from __future__ import annotations

import math
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

UNBOUNDED = -math.inf, math.inf


class DescribedJoint(NamedTuple):
    """A joint that moves. A range is the tightest of its `limit`, `safety_controller` and `ros2_control`."""

    ranges: dict[str, tuple[float, float]]  # of position, velocity and effort
    endless: bool
    driven: bool
    interfaces: tuple[str, ...]  # the commands that ros2_control takes for it


def described_joints(urdf: str) -> dict[str, DescribedJoint]:
    """Return the joints of a description, or none if there is none. Raise `ValueError` if it is not XML."""
    try:
        root = ElementTree.fromstring(urdf.strip() or "<robot/>")
    except ElementTree.ParseError as error:
        raise ValueError(f"robot_description is not XML: {error}") from None
    joints = {j.get("name", ""): j for j in root.findall("joint") if j.get("type") != "fixed"}
    commands: dict[str, list[Element]] = {}
    for joint in root.findall("ros2_control/joint"):
        commands.setdefault(joint.get("name", ""), []).extend(joint.findall("command_interface"))
    # The first of these that names any joint says which have a motor.
    driven = (
        {name for name, interfaces in commands.items() if interfaces}
        or {joint.get("name", "") for joint in root.findall("transmission/joint")}
        or {name for name, joint in joints.items() if _symmetric(joint, "effort") != UNBOUNDED}
        or set(joints)
    )
    return {
        name: _described(joint, commands.get(name, []), driven=name in driven)
        for name, joint in joints.items()
    }


def _described(joint: Element, commands: list[Element], *, driven: bool) -> DescribedJoint:
    turns = joint.get("type") == "continuous"
    found = {kind: [_symmetric(joint, kind)] for kind in ("velocity", "effort")}
    found["position"] = [UNBOUNDED]
    if not turns:  # URDF reads an end that is left out as 0
        for tag, pattern in (("limit", "{}"), ("safety_controller", "soft_{}_limit")):
            for limit in joint.findall(tag):
                found["position"].append(
                    _range(*(limit.get(pattern.format(e), "0") for e in ("lower", "upper")))
                )
    for command in commands:
        ends = (command.findtext(f"param[@name='{end}']") for end in ("min", "max"))
        found.get(command.get("name", ""), []).append(_range(*ends))
    ranges = {kind: (max(r[0] for r in each), min(r[1] for r in each)) for kind, each in found.items()}
    return DescribedJoint(
        ranges,
        endless=turns and ranges["position"] == UNBOUNDED,
        driven=driven and joint.find("mimic") is None,
        interfaces=tuple(command.get("name", "") for command in commands),
    )


def _symmetric(joint: Element, kind: str) -> tuple[float, float]:
    most = next((limit.get(kind) for limit in joint.findall("limit")), None)
    return _range(f"-{most}", most) if most else UNBOUNDED


def _range(low: str | None, high: str | None) -> tuple[float, float]:
    """Return a range. One with no room is unknown, since exporters write 0 for what nobody filled in."""
    try:
        ends = float(low or "-inf"), float(high or "inf")
    except ValueError:
        return UNBOUNDED
    return ends if ends[0] < ends[1] else UNBOUNDED
