from pathlib import Path
from types import SimpleNamespace as Record

import numpy as np
from ruamel.yaml import YAML

from sapience_ros import Brain
from sapience_ros.body.robot import Robot
from sapience_ros.body.robot_file import find_robot
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape, SensorShape
from sapience_ros.brain.signals import Sizes

ROOT = Path(__file__).parents[1]


def small_brain(inputs=2, motors=(0,), seed=0, kind="vector", **settings):
    shape = BodyShape(sensors=(SensorShape(kind=kind, shape=(inputs,)),), motors=motors)
    return Brain(shape, Settings.model_validate(settings), seed)


def document(name="arena", **sections):
    return YAML(typ="safe").load(find_robot(name)) | sections


def robot(name="arena", **sections):
    return Robot.model_validate(document(name, **sections))


def write_robot(path, name="arena", **sections):
    writer = YAML(typ="safe", pure=True)
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(document(name, **sections), path)
    return str(path)


def sizes_of(body):
    return Sizes(body.shape().inputs, len(body.shape().motors))


def header(seconds=0.0, frame="odom"):
    return Record(stamp=Record(sec=int(seconds), nanosec=int(seconds % 1 * 1e9)), frame_id=frame)


def scan(ranges, start=0.0, step=None, least=0.0, seconds=0.0):
    step = 2 * np.pi / max(len(ranges), 1) if step is None else step
    return Record(
        header=header(seconds),
        ranges=np.array(ranges, np.float32),
        angle_min=start,
        angle_increment=step,
        range_min=least,
        range_max=10.0,
    )


def joints(names, positions, velocities=(), seconds=0.0):
    return Record(header=header(seconds), name=names, position=positions, velocity=velocities)


def play(brain, env, steps, seed=0):
    """Return the return of each episode."""
    returns, total = [], 0.0
    action = brain.step(env.reset(seed=seed)[0])
    for _ in range(steps):
        assert env.action_space.contains(action)
        observation, reward, terminated, truncated, _ = env.step(action)
        action = brain.step(observation, reward, terminated, truncated)
        total += reward
        if terminated or truncated:
            returns.append(total)
            action, total = brain.step(env.reset()[0]), 0.0
    return returns


def urdf_arm(command="position", **motors):
    """Return the sections of a robot file for an arm that MuJoCo plays."""
    limits = {"min": -0.5, "max": 0.5, "acceleration": 50}
    return {
        "simulator": {"world": "mujoco", "model": str(ROOT / "test/worlds/arm.urdf")},
        "sensors": {
            "joints": {"type": "joint_state", "topic": "joint_states", "joints": ["shoulder", "elbow"]},
            "tip": {"type": "transform", "from": "base_link", "to": "tip"},
        },
        "motors": document("rrbot")["motors"]
        | {"command": command, "joints": {"shoulder": limits, "elbow": limits}}
        | motors,
        "attempts": {"target": {"x": [0.2, 0.5], "y": [0, 0], "z": [0.3, 0.7]}},
        "reward": {"terms": {"near": {"of": "norm(tip - target)", "weight": -1}}, "time_limit_s": 2},
    }
