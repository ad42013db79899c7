"""A navigation goal on the graph. The action is tried only where `nav2_msgs` is installed."""

from types import SimpleNamespace as Record

import pytest
from action_msgs.msg import GoalStatus
from graph.probe import moving, soon, stopped, until
from helpers import document, write_robot
from rclpy.action import ActionClient
from rclpy.qos import DurabilityPolicy
from std_srvs.srv import SetBool, Trigger

from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.wiring import REGIONS
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.messages import fill
from sapience_ros.nodes.options import Options


def goal(x, frame="odom"):
    return Record(header=Record(frame_id=frame), pose=Record(position=Record(x=x)))


class Base:
    """It stays at the origin, reports `speed`, and has a brain that always drives ahead."""

    def __init__(self, probe, tmp_path):
        name = write_robot(
            tmp_path / "robot.yaml",
            sensors={"goal": document()["sensors"]["goal"] | {"timeout_s": 60}},
            reward={"terms": {"arrival": document()["reward"]["terms"]["arrival"]}},
            safety={},
        )
        body, self.speed = load_robot(name), 0.0
        self.commands, self.executed = probe.commands(body), probe.signals(body, "executed")
        self.status = probe.hear(
            "/sapience/navigation/status",
            "std_msgs/msg/String",
            lambda message: message.data,
            durability=DurabilityPolicy.TRANSIENT_LOCAL,
        )
        probe.repeat("/odom", "nav_msgs/msg/Odometry", self.odometry)
        probe.send(
            "/sapience/deliberate", [1.0, 1, 1, 0, *[0] * Anatomy(body.shape(), body.brain, 0).sizes.cells]
        )
        options = Options(robot=name, out=str(tmp_path / "run"), armed=True, without=",".join(REGIONS))
        self.graph = Graph([["senses"], ["reflex"]], options)

    def odometry(self):
        return Record(header=Record(frame_id="odom"), twist=Record(twist=Record(linear=Record(x=self.speed))))

    def is_left_alone(self):
        count = len(self.commands)
        soon(self.executed, lambda _: True, count=4)
        return len(self.commands) == count


def test_a_cancelled_goal_stops_the_base_which_is_then_left_alone_until_an_emergency(probe, tmp_path):
    base = Base(probe, tmp_path)
    goals = probe.repeat("/goal_pose", "geometry_msgs/msg/PoseStamped", lambda: goal(3.0))
    with base.graph:
        soon(base.commands, moving)
        goals.cancel()
        base.speed = 0.2  # as if the stops were lost
        soon(base.commands, moving, count=3)
        probe.call("/sapience/navigation/cancel", Trigger)
        soon(base.commands, stopped, count=10)
        base.speed = 0.0
        until(base.is_left_alone)
        assert stopped(base.commands[-1])
        assert base.status == ["idle", "navigating", "canceled"]
        probe.call("/sapience/emergency_stop", SetBool, data=True)
        soon(base.commands, stopped, count=5)


def test_each_navigate_to_pose_goal_ends_with_a_result(probe, tmp_path):
    kind = pytest.importorskip("nav2_msgs.action").NavigateToPose
    base, client, feedback = Base(probe, tmp_path), ActionClient(probe, kind, "/navigate_to_pose"), []

    def answer(future):
        until(future.done)
        return future.result()

    def send(*place):
        request = fill(kind.Goal(), Record(pose=goal(*place)))
        handle = answer(client.send_goal_async(request, lambda news: feedback.append(news.feedback)))
        return Record(handle=handle, result=handle.get_result_async())

    def aborted(sent, why):
        answered = answer(sent.result)
        return answered.status == GoalStatus.STATUS_ABORTED and why in getattr(
            answered.result, "error_msg", why
        )

    with base.graph:
        soon(base.executed, lambda _: True, count=5)
        until(client.server_is_ready)
        first = send(3.0)
        soon(base.commands, moving)
        soon(feedback, lambda news: news.distance_remaining == 3 and news.navigation_time.nanosec)
        assert aborted(send(1.0, "moon"), "'moon'")
        second = send(2.0)
        assert aborted(first, "a new goal")
        second.handle.cancel_goal_async()
        assert answer(second.result).status == GoalStatus.STATUS_CANCELED
        until(base.is_left_alone)
        assert answer(send(0.1).result).status == GoalStatus.STATUS_SUCCEEDED
        third = send(3.0)
        probe.call("/sapience/arm", SetBool, data=False)
        assert aborted(third, "disarmed")
        probe.call("/sapience/arm", SetBool, data=True)
        soon(base.executed, lambda _: True, count=3)
        last = send(3.0)
        soon(base.commands, moving)
    assert aborted(last, "the run is ending")


def test_a_guard_listens_to_a_compressed_image_as_one(probe, tmp_path):
    motors = document()["motors"]
    motors["angular"]["feedback"] = {"of": "eye.0", "gain": 1, "lowest": 0, "highest": 1}
    sensors = {"eye": {"type": "image", "topic": "eye/compressed", "width": 2, "height": 2}}
    name = write_robot(tmp_path / "robot.yaml", sensors=sensors, motors=motors, reward={}, safety={})
    with Graph([["reflex"]], Options(robot=name, out=str(tmp_path / "run"))):
        (end,) = until(lambda: probe.get_subscriptions_info_by_topic("/eye/compressed"))
    assert end.topic_type == "sensor_msgs/msg/CompressedImage"
