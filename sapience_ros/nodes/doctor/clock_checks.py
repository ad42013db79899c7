"""Checking the robot's stamps against the clock that commands would be stamped with."""

from __future__ import annotations

from sapience_ros.body.robot import Robot
from sapience_ros.body.sensors import stamp_s
from sapience_ros.nodes.doctor.survey import CLOCK, Finding, Survey
from sapience_ros.nodes.inspection import clock_problem

# diff_drive_controller drops a command that is 0.5 s old. A slow lidar's stamps are 0.2 s old by rights.
AHEAD_S, BEHIND_S = 0.25, 0.4


def clock_finding(robot: Robot, survey: Survey) -> Finding:
    """Judge each topic by its freshest message, since a delay in listening only adds age."""
    if survey.sim_time and not survey.on(CLOCK):
        return Finding("clock", False, "nothing arrives on /clock; start the simulator, or drop use_sim_time")
    for topic in dict.fromkeys(sensor.heartbeat() for sensor in robot.sensors.values() if sensor.timeout_s):
        stamps = [(stamp_s(message), survey.time_s(wall_s)) for wall_s, message in survey.on(topic)]
        if not (stamps := [pair for pair in stamps if pair[0]]):
            continue
        stamp, now_s = max(stamps, key=lambda pair: pair[0] - pair[1])
        if problem := clock_problem(topic, stamp, now_s, sim_time=survey.sim_time):
            return Finding("clock", False, problem)
        if not -AHEAD_S < (age_s := now_s - stamp) < BEHIND_S:
            offset = f"{abs(age_s):.1f} s {'behind' if age_s > 0 else 'ahead of'} this computer's clock"
            remedy = "synchronise the clocks, since controllers drop commands that look old"
            return Finding("clock", False, f"{topic} is stamped {offset}; {remedy}")
    return Finding("clock", True, f"no stamp disagrees with {CLOCK if survey.sim_time else 'the wall clock'}")
