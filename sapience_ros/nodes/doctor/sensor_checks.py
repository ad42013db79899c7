"""Checking a robot file's sensors against a survey, by playing it to the `Senses` and `Reflex` of a run."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator

import numpy as np

from sapience_ros.body.goal import Goal
from sapience_ros.body.joints import JointState
from sapience_ros.body.readings import Reading
from sapience_ros.body.reflex import Reflex
from sapience_ros.body.robot import Robot
from sapience_ros.body.senses import Senses
from sapience_ros.body.sensors import LaserScan, Sensor, Transform
from sapience_ros.brain.signals import MotorCommand, Observation, Sizes, Source
from sapience_ros.nodes.doctor.survey import Finding, Survey

MOSTLY = 0.5


def sensor_problems(robot: Robot, survey: Survey) -> Iterator[Finding]:
    """Yield what is wrong with the sensors that were heard, or else what they would keep `reflex` from."""
    sizes = Sizes(robot.shape().inputs, len(robot.shape().motors))
    senses, reflex, problems = Senses(robot, sizes), Reflex(robot, sizes), []
    for wall_s, message in (*survey.on("/tf"), *survey.on("tf")):  # for a goal in another frame
        senses.frames.add(message, survey.time_s(wall_s))
    last_s = _play(robot, survey, senses, reflex)
    for name, sensor in robot.sensors.items():
        if len(survey.on(topic := sensor.heartbeat())) > 1:
            texts = [
                *_in_messages(sensor, survey),
                *_in_reading(senses.readings[name], survey, last_s[topic]),
            ]
            problems += [Finding(f"sensors.{name}", False, text) for text in texts]
    yield from problems
    guarded = [sensor.topic for sensor in robot.guarding_sensors()]
    if guarded and not problems and all(len(survey.on(topic)) > 1 for topic in guarded):
        yield from (Finding("safety", False, t) for t in _held_back(reflex, min(last_s[t] for t in guarded)))


def _play(robot: Robot, survey: Survey, *receivers: Senses | Reflex) -> dict[str, float]:
    """Hand over what was heard, in order. Return when each topic's last message came."""
    for receiver, message in itertools.product(receivers, survey.transforms):
        receiver.receive_transforms(message)
    last_s = {}
    arrivals = [(topic, heard) for topic in robot.subscriptions() for heard in survey.on(topic)]
    for topic, (wall_s, message) in sorted(arrivals, key=lambda arrival: arrival[1].wall_s):
        last_s[topic] = survey.time_s(wall_s)
        for receiver in receivers:
            receiver.receive(topic, message, last_s[topic])
    return last_s


def _in_messages(sensor: Sensor, survey: Survey) -> Iterator[str]:
    name, heard = survey.name(sensor.heartbeat()), survey.on(sensor.heartbeat())
    times = [survey.time_s(wall_s) for wall_s, _ in heard]
    pause_s = max(later - earlier for earlier, later in itertools.pairwise(times))
    if sensor.timeout_s and pause_s > sensor.timeout_s:
        yield f"{name} pauses for {pause_s:.2f} s; speed it up, or raise timeout_s"
    publishers = [end.node for end in survey.publishers.get(name, [])]
    if isinstance(sensor, JointState):
        yield from _in_joint_states(sensor, survey, publishers)
    elif sensor.timeout_s and len(publishers) > 1 and not isinstance(sensor, Transform):
        yield f"{' and '.join(sorted(publishers))} each publish {name}; give each a topic of its own"


def _in_joint_states(sensor: JointState, survey: Survey, publishers: list[str]) -> Iterator[str]:
    name, present = survey.name(sensor.topic), survey.joints(sensor.topic)
    if absent := set(sensor.joints) - set(present):
        yield f"{name} has no {', '.join(sorted(absent))}; its joints are {', '.join(sorted(present))}"
    if len(publishers) > 1:
        # Before Kilted a message does not name its publisher, but each has its own list of joints.
        lists = {tuple(message.name) for _, message in survey.on(sensor.topic)}
        counts, who = Counter(itertools.chain(*lists)), " and ".join(sorted(publishers))
        if shared := [joint for joint in sensor.joints if counts[joint] > 1]:
            yield f"more than one of {who} reports {', '.join(shared)} on {name}; end all but the driver"
        elif len(lists) < len(publishers):
            yield f"{who} publish the same joints on {name}, or one is silent; end all but the driver"


def _in_reading(reading: Reading, survey: Survey, now_s: float) -> Iterator[str]:
    sensor = reading.sensor
    awaits_goal = isinstance(sensor, Goal) and not survey.on(sensor.topic)
    lacks_joints = isinstance(sensor, JointState) and set(sensor.joints) - set(survey.joints(sensor.topic))
    if (fault := reading.fault(now_s)) and not awaits_goal and not lacks_joints:
        yield fault
    yield from reading.remarks(now_s).values()
    if isinstance(sensor, LaserScan) and not fault:
        scan = reading.memory["scan"]
        if (blind := 1 - np.mean(scan.ranges > scan.least)) > MOSTLY:
            yield f"{blind:.0%} of its rays read the minimum, or nothing; the base will not drive that way"


def _held_back(reflex: Reflex, now_s: float) -> list[str]:
    """Return why the robot, if it were armed, would not set off from where it is."""
    notices = list(reflex.notices(now_s).values())
    if notices or not reflex.zone:
        return notices
    ahead = reflex.scale.levels(np.pad(reflex.scale.high[:1], (0, len(reflex.command) - 1)))
    bid = MotorCommand(reflex.sizes, active=True, levels=ahead)
    reflex.act(Observation(reflex.sizes, armed=True), {Source.DELIBERATE: bid}, now_s)
    cause = reflex.causes.latest
    return [f"it could not drive ahead: {cause}; check the floor, the mount and the zone"] if cause else []
