"""Attempts, MuJoCo and further controllers on the graph."""

import math
import time
from types import SimpleNamespace as Record

import numpy as np
import pytest
from graph.probe import moving, soon, stopped, until
from helpers import document, joints, urdf_arm, write_robot
from rclpy.action import ActionServer
from rclpy.time import Time
from std_srvs.srv import Empty, SetBool, Trigger

from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.messages import LATCHED, fill, message_class
from sapience_ros.nodes.options import Options
from sapience_ros.worlds.tasks import RobotTask

BALANCER = {
    "sensors": {"joints": {"type": "joint_state", "topic": "state", "joints": ["pole"], "velocity": True}},
    "motors": {
        "type": "joints",
        "topic": "torque",
        "command": "effort",
        "joints": {"pole": {"min": -3, "max": 3, "acceleration": 60}},
    },
    "attempts": {"reset": "stand_up", "ready": "abs(joints.pole.position) < 0.15", "settle_s": 0.1},
    "reward": {
        "terms": {
            "upright": {"of": "tolerance(joints.pole.position, 0.5)", "weight": 1},
            "fall": {"of": "abs(joints.pole.position)", "above": 0.6, "weight": 0, "ends": "failure"},
        },
        "time_limit_s": 5,
        "at_time_limit": "success",
    },
}


class Pole:
    """Left alone, it falls in a second or two and stays down. Its clock waits for each tick's command."""

    def __init__(self, probe, body):
        self.angle, self.speed, self.resets, self.steps = 1.5, 0.0, 0, 1
        self.commands, self.executed = probe.commands(body), probe.signals(body, "executed")
        self.answered, self.due_s = 0, 0.0
        self.state = probe.create_publisher(message_class("sensor_msgs/msg/JointState"), "/state", 4)
        self.clock = probe.create_publisher(message_class("rosgraph_msgs/msg/Clock"), "/clock", 4)
        probe.create_service(Trigger, "/stand_up", self.stand_up)
        probe.create_timer(0.008, self.step)

    def stand_up(self, _, response):
        self.resets += 1
        self.angle, self.speed, response.success = 0.08 * (-1) ** self.resets, 0.0, True
        return response

    def step(self):
        if len(self.executed) > self.answered:
            self.answered, self.due_s = len(self.executed), 0.0
        elif time.monotonic() > self.due_s:
            self.steps, self.due_s = self.steps + 1, time.monotonic() + 0.25
            torque = self.commands[-1][0] if self.commands else 0
            for _ in range(10):
                self.speed += 0.01 * (4 * math.sin(self.angle) + torque - 0.5 * self.speed)
                self.angle = min(max(self.angle + 0.01 * self.speed, -1.5), 1.5)
                self.speed *= abs(self.angle) < 1.5
            state = joints(["pole"], [float(self.angle)], [float(self.speed)], self.steps / 10)
            self.state.publish(fill(self.state.msg_type(), state))
            self.clock.publish(self.clock.msg_type(clock=Time(nanoseconds=self.steps * 10**8).to_msg()))


def test_an_outside_robot_that_falls_is_reset_only_once_armed_and_learns_to_balance(probe, tmp_path):
    name = write_robot(tmp_path / "robot.yaml", "rrbot", **BALANCER)
    pole = Pole(probe, load_robot(name))
    news = probe.hear("/sapience/attempt/status", "std_msgs/msg/String", lambda message: message.data)
    options = Options(robot=name, out=str(tmp_path / "run"))
    with Graph([["senses", *options.regions()], ["reflex"]], options, sim_time=True):
        soon(pole.executed, lambda _: True, count=15)
        assert (pole.resets, news, pole.commands) == (0, [], [])
        probe.call("/sapience/arm", SetBool, data=True)
        until(lambda: "failure" in news)
        until(lambda: news[-6:] == ["started", "success"] * 3)
        said, resets = news.copy(), pole.resets
    assert set(said[::2]) == {"started"}
    assert resets >= said.count("started")


def test_mujoco_gives_the_same_commands_through_two_controllers_as_in_one_process(probe, tmp_path):
    pytest.importorskip("mujoco")
    hand = {"topic": "hand", "joints": ["elbow"], "message": "trajectory"}
    name = write_robot(tmp_path / "robot.yaml", "rrbot", **urdf_arm(others={"hand": hand}))
    body, expected = load_robot(name), []
    task = RobotTask(Brain(body.shape(), seed=5), body, 5)
    for _ in range(80):
        task.tick()
        expected += [values.tolist()] if (values := task.simulation.reflex.values()) is not None else []
    shoulder = probe.hear(f"/{body.motors.topic}", "std_msgs/msg/Float64MultiArray", lambda m: list(m.data))
    elbow = probe.hear(
        "/hand", "trajectory_msgs/msg/JointTrajectory", lambda m: [p.positions[0] for p in m.points]
    )
    targets = probe.hear("/sapience/attempt/target", "std_msgs/msg/Float32MultiArray", lambda m: m.data[0])
    options = Options(robot=name, out=str(tmp_path / "run"), seed=5, armed=True, lockstep=True, ticks=80)
    with Graph([["senses", *options.regions()], ["reflex"], ["simulator"]], options) as graph:
        until(lambda: not graph.running())
    assert [a + b for a, b in zip(shoulder[:80], elbow, strict=False) if a] == expected
    assert 50 < len(expected) < 80
    assert targets[-1] == np.float32(task.simulation.senses.target[0])


def test_a_gripper_s_action_gets_a_goal_for_each_new_target_and_no_other(probe, tmp_path):
    kind, goals = pytest.importorskip("control_msgs.action").GripperCommand, []
    hand = {"topic": "grip", "joints": ["joint2"], "message": "gripper", "max_effort": 5}
    motors = document("rrbot")["motors"] | {"others": {"hand": hand}}
    name = write_robot(tmp_path / "robot.yaml", "rrbot", motors=motors)

    def grip(handle):
        goals.append(handle.request.command)
        handle.succeed()
        return kind.Result()

    ActionServer(probe, kind, "/grip", grip)
    state, keys = Record(name=["joint1", "joint2"], position=[0.7, -0.4]), Record(data=[0.0, 0.0])
    probe.repeat("/joint_states", "sensor_msgs/msg/JointState", lambda: state)
    probe.repeat("/sapience/teleop", "std_msgs/msg/Float64MultiArray", lambda: keys)
    arm = probe.hear(f"/{motors['topic']}", "std_msgs/msg/Float64MultiArray", lambda m: list(m.data))
    options = Options(robot=name, out=str(tmp_path / "run"), armed=True, without=",".join(REGIONS))
    with Graph([["senses"], ["reflex"]], options):
        until(lambda: goals)
        soon(arm, lambda command: command == [0.7], count=8)
        assert 2 * len(goals) < len(arm)
        keys.data = [0.0, 0.5]
        until(lambda: goals[-1].position > -0.3)
    assert (goals[0].position, {goal.max_effort for goal in goals}) == (-0.4, {5})


@pytest.mark.parametrize("source", ["amcl_pose", "tf"])
def test_a_map_goal_is_reached_and_then_an_empty_reset_and_a_person_are_waited_for(probe, tmp_path, source):
    sensor = {"type": "goal", "topic": "goal_pose"} | ({"localiser": source} if source != "tf" else {})
    name = write_robot(
        tmp_path / "robot.yaml",
        sensors={"goal": sensor},
        reward={"terms": {"arrival": document()["reward"]["terms"]["arrival"]}},
        attempts={"reset": "home", "wait_for_person": True},
        safety={},
    )
    if source == "tf":
        pytest.importorskip("tf2_msgs")
        link = Record(
            header=Record(frame_id="map"), child_frame_id="odom", transform=Record(translation=Record(x=2.0))
        )
        probe.repeat("/tf", "tf2_msgs/msg/TFMessage", lambda: Record(transforms=[link]))
    else:  # once, before anything listens
        kind = message_class("geometry_msgs/msg/PoseWithCovarianceStamped")
        pose = Record(header=Record(frame_id="map"), pose=Record(pose=Record(position=Record(x=2.0))))
        probe.create_publisher(kind, "/amcl_pose", LATCHED).publish(fill(kind(), pose))
    place, resets = Record(x=5.0), []
    goal = Record(header=Record(frame_id="map"), pose=Record(position=place))
    probe.repeat("/odom", "nav_msgs/msg/Odometry", lambda: Record(header=Record(frame_id="odom")))
    probe.repeat("/goal_pose", "geometry_msgs/msg/PoseStamped", lambda: goal)
    probe.repeat("/sapience/teleop", "geometry_msgs/msg/Twist", lambda: Record(linear=Record(x=0.1)))
    probe.create_service(Empty, "/home", lambda _, response: resets.append(1) or response)
    body = load_robot(name)
    seen, commands = probe.signals(body, "observation"), probe.commands(body)
    options = Options(robot=name, out=str(tmp_path / "run"), armed=True, without=",".join(REGIONS))
    with Graph([["senses"], ["reflex"]], options):
        soon(seen, lambda signal: not signal.gap and signal.sensors[0] == 3)
        place.x = 2.1
        until(lambda: any(signal.outcome > 0 for signal in seen))
        place.x = 5.0
        soon(seen, lambda signal: not signal.armed, count=10)
        until(lambda: len(resets) == 2)
        soon(seen, lambda signal: not signal.armed, count=6)
        assert stopped(commands[-1])
        probe.call("/sapience/attempt/start", Trigger)
        soon(commands, moving)
