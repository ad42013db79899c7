"""Checking the robot's stamps against the clock that commands would be stamped with."""

from __future__ import annotations

from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import stamp_s
from sapience_ros.nodes.clocks import offset_problem
from sapience_ros.nodes.doctor.survey import CLOCK, Finding, Survey
from sapience_ros.nodes.inspection import clock_problem


def clock_finding(robot: Robot, survey: Survey) -> Finding:
    """Judge each topic by its freshest message, since a delay in listening only adds age."""
    if survey.sim_time and not survey.on(CLOCK):
        return Finding("clock", False, "nothing arrives on /clock; start the simulator, or drop use_sim_time")
    for topic in dict.fromkeys(sensor.heartbeat() for sensor in robot.sensors.values() if sensor.timeout_s):
        stamps = [(stamp_s(message), survey.time_s(wall_s)) for wall_s, message in survey.on(topic)]
        if not (stamps := [pair for pair in stamps if pair[0]]):
            continue
        stamp, now_s = max(stamps, key=lambda pair: pair[0] - pair[1])
        other_clock = clock_problem(topic, stamp, now_s, sim_time=survey.sim_time)
        if problem := other_clock or offset_problem(topic, now_s - stamp):
            return Finding("clock", False, problem)
    return Finding("clock", True, f"no stamp disagrees with {CLOCK if survey.sim_time else 'the wall clock'}")
