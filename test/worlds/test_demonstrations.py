"""A recording is taught as what the person asked for."""

from types import SimpleNamespace as Record

import numpy as np
import pytest
from helpers import header, robot
from recorder import EPOCH_S, message, play_bag, write_bag

from sapience_ros.body.robot_file import robot_of
from sapience_ros.brain.signals import Source

SAG = 0.03


def arm(command="position", kind="float64", **joint):
    sensor = {"type": "joint_state", "topic": "state", "joints": ["a"], "velocity": True}
    motors = {"type": "joints", "topic": "command", "command": command, "message": kind, "state": "joints"}
    joints = {"a": {"min": -0.5, "max": 0.5, **joint}}
    return robot_of({"sensors": {"joints": sensor}, "motors": motors | {"joints": joints}})


def states(position, seconds, velocity=lambda _: 0):
    return [
        message(
            t, "state", "sensor_msgs/JointState", name=["a"], position=[position(t)], velocity=[velocity(t)]
        )
        for t in np.arange(0, seconds + 0.01, 0.02)
    ]


def numbers(value, times):
    return [message(t, "command", "std_msgs/Float64MultiArray", data=[value(t)]) for t in times]


def trajectory(time_s, points, stamp_s=0, velocities=()):
    points = [
        Record(positions=[9, x], velocities=velocities, time_from_start=header(due_s).stamp)
        for due_s, x in points
    ]
    fields = {"header": header(stamp_s), "joint_names": ["other", "a"], "points": points}
    return message(time_s, "command", "trajectory_msgs/JointTrajectory", **fields)


@pytest.fixture
def taught(tmp_path):
    def speeds(body, messages):
        """Return the speed that each tick teaches, or NaN."""
        ticks, _ = play_bag(write_bag(tmp_path / "bag", messages), body)
        return np.array([done.levels[0] / 2 if done.source == Source.TELEOP else np.nan for _, done in ticks])

    return speeds


@pytest.mark.parametrize("kind", ["float64", "trajectory"])
def test_an_arm_held_under_its_target_by_gravity_is_still(taught, kind):
    times = np.arange(0.01, 3, 0.1)
    commands = (
        numbers(lambda _: 1, times) if kind == "float64" else [trajectory(t, [(0.5, 1)]) for t in times]
    )
    assert taught(arm(kind=kind), states(lambda _: 1 - SAG, 3) + commands)[1:] == pytest.approx(0)


@pytest.mark.parametrize("rate_hz", [2, 7, 10, 15, 100])
def test_a_well_tracked_slow_move_has_its_speed_at_any_rate(taught, rate_hz):
    commands = numbers(lambda t: 0.2 * t, np.arange(0.013, 3, 1 / rate_hz))
    assert taught(arm(), states(lambda t: 0.2 * t, 3) + commands)[6:] == pytest.approx(0.2, abs=1e-4)


@pytest.mark.parametrize("due_s", [0.1, 0.5])
def test_a_stream_of_one_point_trajectories_has_its_speed(taught, due_s):
    commands = [trajectory(t, [(due_s, 0.2 * (t + due_s))]) for t in np.arange(0.01, 3, 0.1)]
    speeds = taught(arm(kind="trajectory"), states(lambda t: 0.2 * t - SAG, 3) + commands)
    assert speeds[10:] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("points", [[(10, 1)], [(0, 0), (5, 0.5), (10, 1)]])
@pytest.mark.parametrize(("sent_s", "stamp_s"), [(1.0, 0), (0.5, EPOCH_S + 1)])
def test_a_long_trajectory_is_slow_for_as_long_as_it_lasts(taught, points, sent_s, stamp_s):
    if stamp_s and len(points) == 1:  # the controller sets off at once, to arrive on time
        points = [(0, 0), *points]
    moving = states(lambda t: np.clip(t - 1, 0, 10) / 10, 13)
    speeds = taught(arm(kind="trajectory"), [*moving, trajectory(sent_s, points, stamp_s)])
    assert speeds[10:110] == pytest.approx(0.1, abs=1e-4)
    assert speeds[111:118] == pytest.approx(0)
    assert not np.nan_to_num(speeds[:9]).any()
    assert np.isnan(speeds[122:]).all()


def test_a_trajectory_may_be_recorded_before_the_first_state(taught):
    speeds = taught(arm(kind="trajectory"), [trajectory(0, [(10, 1)]), *states(lambda t: t / 10, 2)])
    assert speeds == pytest.approx(0.1)


def test_a_trajectory_with_velocities_eases_in_and_out_and_an_empty_one_stops(taught):
    commands = [trajectory(0.01, [(4, 1)], velocities=[0, 0]), trajectory(3.01, [])]
    moving = states(lambda t: 3 * (min(t, 3) / 4) ** 2 - 2 * (min(t, 3) / 4) ** 3, 4)
    speeds = taught(arm(kind="trajectory"), moving + commands)
    assert speeds[[0, 20, 31]] == pytest.approx([0.02, 0.375, 0], abs=0.005)


@pytest.mark.parametrize(("joint_speed", "ticks"), [(0.5, 10), (2.5, 2)])
def test_a_step_is_full_speed_until_the_joint_is_there(taught, joint_speed, ticks):
    moving = states(lambda t: np.clip((t - 1.06) * joint_speed, 0, 0.5), 3)
    speeds = taught(arm(), moving + numbers(lambda t: 0.5 * (t > 1), [0.05, 1.05]))
    assert speeds[10 : 10 + ticks] == pytest.approx(0.5)
    assert speeds[10 + ticks : 18 + ticks] == pytest.approx(0, abs=1e-6)


def test_the_way_to_the_first_target_is_not_taught_as_standing_still(taught):
    speeds = taught(
        arm(), states(lambda t: min(t / 2, 0.5), 2) + numbers(lambda _: 0.5, np.arange(0, 2, 0.1))
    )
    assert np.isnan(speeds[:10]).all()
    assert speeds[12:] == pytest.approx(0)


def test_a_joint_s_speed_is_in_force_until_the_next(taught):
    speeds = taught(arm("velocity"), states(lambda t: 0.3 * t, 3) + numbers(lambda _: 0.3, [0]))
    assert speeds == pytest.approx(0.3)


@pytest.mark.parametrize("limit", [5, 0.9])
def test_under_a_feedback_law_the_target_is_taught_where_the_command_shows_it(taught, limit):
    law = {"of": "joints.a.position", "gain": 2, "rate": "joints.a.velocity", "damping": 0.3}
    body = arm("effort", min=-limit, max=limit, feedback=law | {"lowest": -1, "highest": 1})

    def effort(t):
        return min(2 * (0.6 - 0.2 * (t - 0.001)) - 0.3 * 0.2, limit)

    commands = numbers(effort, np.arange(0.001, 2, 0.02))
    levels = 2 * taught(body, states(lambda t: 0.2 * t, 2, lambda _: 0.2) + commands)
    assert levels[6:] == pytest.approx(0.6, abs=1e-4)
    assert np.isnan(levels[:5]).all() == (limit < 1)


def base(tmp_path, speed, goal_s=None):
    body, pose = robot("turtlebot3"), {"orientation": Record(w=1.0)}
    sensors = {"goal": body.sensors["goal"].model_dump()}
    body = robot("turtlebot3", sensors=sensors, safety={}, reward={})
    messages = []
    for t in np.arange(0, 4.01, 0.1):
        odometry = {
            "header": header(EPOCH_S + t),
            "pose": Record(pose=Record(position=Record(x=t / 10), **pose)),
        }
        messages += [message(t, "odom", "nav_msgs/Odometry", **odometry)]
        if speed(t) is not None:
            messages += [message(t, "cmd_vel", "geometry_msgs/Twist", linear=Record(x=speed(t)))]
    if goal_s is not None:
        goal = {"header": header(), "pose": Record(position=Record(x=5.0))}
        messages += [message(goal_s, "goal_pose", "geometry_msgs/PoseStamped", **goal)]
    return play_bag(write_bag(tmp_path / "bag", messages), body)


def test_nothing_is_imitated_against_goals_that_were_made_up(tmp_path):
    ticks, figures = base(tmp_path, lambda _: 0.11)
    assert (figures["used"], figures["imitated"]) == (39, 0)
    assert "no goals on goal_pose" in next(iter(figures["why_not_imitated"]))
    assert not any(seen.chosen for seen, _ in ticks)
    assert ticks[-1][0].physical == pytest.approx([0, 0])


def test_imitation_waits_for_the_first_recorded_goal(tmp_path):
    _, figures = base(tmp_path, lambda _: 0.11, goal_s=2)
    assert (figures["imitated"], figures["skipped"]) == (19, 21)
    assert figures["why_skipped"]["sensor goal: it is waiting for a goal on goal_pose"] == 20


@pytest.mark.parametrize(
    ("later", "imitated", "cause"),
    [(0.0, 20, "nobody was driving"), (None, 14, "no command"), (-0.1, 10, "direction"), (0.5, 39, "limits")],
)
def test_what_is_no_lesson_is_counted_with_its_cause(tmp_path, later, imitated, cause):
    _, figures = base(tmp_path, lambda t: 0.11 if t < 0.95 else later, goal_s=0)
    assert figures["imitated"] == pytest.approx(imitated, abs=1)
    assert cause in str(figures)
    assert sum(figures["why_skipped"].values()) == figures["skipped"]
    assert sum(figures["why_not_imitated"].values()) == figures["used"] - figures["imitated"]
