"""Drafting a robot file from an MJCF or URDF model, with no ROS."""

from __future__ import annotations

import math
import textwrap
from pathlib import Path
from typing import Any

from sapience_ros.body.yaml_text import dump
from sapience_ros.brain.errors import SapienceError
from sapience_ros.nodes.doctor.description import UNBOUNDED, DescribedJoint, described_joints
from sapience_ros.nodes.doctor.drafting import Section, joint_limits
from sapience_ros.worlds.mujoco import loading

SPEED, UNSTATED_EFFORT = 1.0, 1.0
STRIDE, STRIDE_SPEED = 0.3, 10.0  # around a home
LEGGED_HZ = 20
PREFACE = """\
# Drafted from the model, for its simulator. Then:
# - write the reward, and a time_limit_s
# - delete the joints and sensors that the task does not need, since each one slows learning
# - for the real robot, set the topics, lower the limits, and check the file with `sapience doctor`
"""


def drafted_from_model(path: Path, *, floating: bool = False) -> str:
    """Return the text of a robot file. A model that is free, and takes positions, is given a home pose."""
    path = path.expanduser().resolve()
    spec = loading.read_model(path, floating=floating)
    model = loading.compiled(spec, path)
    joints = _described(spec, model, path)
    driven = {name: facts for name, facts in joints.items() if facts.driven}
    if not driven:
        raise SapienceError(f"{path} has no named hinge or slide that a motor drives")
    offered = {kind for facts in driven.values() for kind in facts.interfaces}
    command = next((kind for kind in ("position", "velocity", "effort") if kind in offered), "position")
    free = loading.is_free(model, loading.trunk_of(model, next(iter(driven))))
    state: Section = {
        "type": "joint_state",
        "topic": "joint_states",
        "velocity": True,
        "joints": list(joints),
    }
    if endless := [name for name, facts in joints.items() if facts.endless]:
        state["continuous"] = endless
    sensors = {"joints": state}
    if free:
        sensors["imu"] = {"type": "imu", "topic": "imu", "acceleration": False, "orientation": True}
        sensors["odom"] = {"type": "odometry", "topic": "odom", "all_speeds": True}
    motors = {
        "type": "joints",
        "topic": f"{command}_controller/commands",
        "command": command,
        "state": "joints",
    }
    limits = {
        name: _around_home(model, name, facts) if free and command == "position" else _limits(facts, command)
        for name, facts in driven.items()
    }
    robot = {
        "simulator": {"world": "mujoco", "model": str(path)} | ({"floating": True} if floating else {}),
        **({"rate_hz": LEGGED_HZ} if free else {}),
        "sensors": sensors,
        "motors": motors | {"joints": limits},
        "reward": {"terms": {}},
    }
    frames = ", ".join(frame.name for frame in (*spec.bodies, *spec.sites) if frame.name)
    hint = textwrap.indent(textwrap.fill(f"A transform sensor can use these frames: {frames}", 108), "# ")
    return f"{PREFACE}{hint}\n{dump(robot)}"


def _described(spec: Any, model: Any, path: Path) -> dict[str, DescribedJoint]:
    """Return the joints. A URDF says more of them than MuJoCo keeps."""
    stated, found = described_joints(path.read_text("utf-8-sig")) if path.suffix == ".urdf" else {}, {}
    for name in loading.movable_joints(model):
        joint, actuators, effort = (
            model.joint(name),
            loading.actuators_of(spec, name),
            loading.effort_limit(spec, name),
        )
        found[name] = stated.get(name) or DescribedJoint(
            {
                "position": (float(joint.range[0]), float(joint.range[1])) if joint.limited[0] else UNBOUNDED,
                "velocity": UNBOUNDED,
                "effort": (-effort, effort) if effort else UNBOUNDED,
            },
            endless=not joint.limited[0] and joint.type[0] == int(loading.library().mjtJoint.mjJNT_HINGE),
            driven=bool(actuators) or not spec.actuators,
            interfaces=tuple(map(loading.command_of, actuators)),
        )
    return found


def _limits(facts: DescribedJoint, command: str) -> Section:
    effort = facts.ranges["effort"][1]
    most = SPEED if command != "effort" else effort if effort < math.inf else UNSTATED_EFFORT
    return {key: math.trunc(value * 1e4) / 1e4 for key, value in joint_limits(facts, command, most).items()}


def _around_home(model: Any, name: str, facts: DescribedJoint) -> Section:
    key, (lower, upper) = loading.start_key(model), facts.ranges["position"]
    home = float((model.qpos0 if key is None else model.key_qpos[key])[model.joint(name).qposadr[0]])
    if not lower < home < upper:
        home = (lower + upper) / 2
    limits = {
        "home": home,
        "min": max(lower - home, -STRIDE),
        "max": min(upper - home, STRIDE),
        "speed": min(facts.ranges["velocity"][1], STRIDE_SPEED),
    }
    return {key: round(value, 4) for key, value in limits.items()}
