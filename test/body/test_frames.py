import math
from types import SimpleNamespace as Record

import numpy as np
import pytest
from body.mocks import Body, goal, lidar, odometry, tf, turned, xyz
from helpers import document, header, robot
from recorder import message, write_bag

from sapience_ros.body.readings import Reading
from sapience_ros.body.sensors import Imu, Odometry
from sapience_ros.brain.signals import Sizes
from sapience_ros.worlds.bags import Bag
from sapience_ros.worlds.bags.playback import Playback

HAND = {"type": "transform", "from": "base", "to": "/hand"}


def watcher(**keys):
    return robot("reacher", sensors={"hand": HAND | keys}, reward={})


def test_an_imu_gives_gravity_roll_and_pitch_whatever_its_heading():
    imu = Reading(Imu(type="imu", topic="t", acceleration=False, orientation=True))
    (cr, cp, cy), (sr, sp, sy) = np.cos([0.15, -0.25, 1]), np.sin([0.15, -0.25, 1])  # half of each angle
    q = xyz(sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy)
    q.w = cr * cp * cy + sr * sp * sy
    reading = Record(
        orientation=q, orientation_covariance=[0], angular_velocity=xyz(1, 2, 3),
        angular_velocity_covariance=[0], linear_acceleration=xyz(), linear_acceleration_covariance=[0],
    )  # fmt: skip
    imu.receive("t", reading, 0)
    gravity = [math.sin(-0.5), -math.sin(0.3) * math.cos(0.5), -math.cos(0.3) * math.cos(0.5)]
    assert imu.values == pytest.approx([1, 2, 3, *gravity, 0.3, -0.5])
    reading.orientation_covariance = [-1]
    imu.receive("t", reading, 0)
    assert "gives no orientation" in imu.fault(0)


def test_odometry_gives_all_six_speeds():
    sensor, reading = Reading(Odometry(type="odometry", topic="t", all_speeds=True)), odometry(0)
    reading.twist.twist = Record(linear=xyz(1, 2, 3), angular=xyz(4, 5, 6))
    sensor.receive("t", reading, 0)
    named = dict(zip(sensor.sensor.channels(), sensor.values.tolist(), strict=True))
    assert named == {"linear": 1, "sideways": 2, "upward": 3, "rolling": 4, "pitching": 5, "angular": 6}


def test_a_transform_is_seen_across_branches_and_static_links():
    body = Body(watcher(orientation=True))
    body.senses.receive_transforms(tf("world", "base", x=1, yaw=math.pi / 2))
    body.senses.receive_transforms(tf("wrist", "hand", x=0.5))
    body.tick(tf=tf("world", "wrist", x=1, y=2, seconds=body.now_s))
    assert body.seen.sensors == pytest.approx([2, -0.5, 0, 0, -1, 0, 0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("stamped", [True, False])
def test_a_transform_is_as_old_as_its_oldest_link_however_busy_tf_is(stamped):
    body, faults = Body(watcher()), []
    for tick in range(12):
        if tick < 5:
            body.hear("tf", tf("base", "wrist", x=1, seconds=body.now_s * stamped))
        body.tick(tf=tf("wrist", "hand", seconds=body.now_s * stamped))
        faults.append(body.seen.fault)
    assert faults == [0] * 8 + [1] * 4


def test_a_frame_that_tf_lacks_is_named():
    body = Body(watcher())
    body.tick(tf=tf("base", "hand_link"))
    assert "TF has no frame 'hand'; the nearest valid one is 'hand_link'" in body.said()


def test_a_bag_supplies_transforms(tmp_path):
    def recorded(time_s, topic, parent, child, x):
        return message(time_s, topic, "tf2_msgs/TFMessage", transforms=tf(parent, child, x).transforms)

    moving = [recorded(tick / 10, "tf", "base", "wrist", tick / 100) for tick in range(9)]
    path = write_bag(tmp_path / "bag", [*moving, recorded(0.85, "tf_static", "wrist", "hand", 1.0)])
    playback = Playback(Bag(path, watcher(), "/sapience"), Sizes(3, 2))
    assert [playback.tick()[0].sensors[0] for _ in range(3)] == pytest.approx([1, 1.01, 1.02])


class Rover(Body):
    def __init__(self, **keys):
        sensors = {"scan": document()["sensors"]["scan"], "goal": document()["sensors"]["goal"] | keys}
        terms = {"progress": document()["reward"]["terms"]["progress"]}
        super().__init__(robot(sensors=sensors, reward={"terms": terms}))

    def at(self, x, *transforms, **messages):
        """Return the goal's distance and bearing."""
        for each in transforms:
            self.senses.frames.add(each, self.now_s)
        self.tick(scan=lidar(), odom=odometry(x, speed=0.2), **messages)
        return pytest.approx(self.seen.sensors[-2:].tolist(), abs=1e-5)


def test_a_goal_in_the_map_follows_each_correction_and_a_large_one_is_no_progress():
    body = Rover()
    assert body.at(0, tf("map", "odom", x=1, yaw=math.pi / 2), goal_pose=goal(1, 3, "map")) == [3, 0]
    assert body.at(0, tf("map", "odom", x=1, y=0.01, yaw=math.pi / 2)) == [2.99, 0]
    assert not body.seen.gap
    assert body.at(0, tf("map", "odom", x=1, y=1, yaw=math.pi / 2)) == [2, 0]
    assert (body.seen.gap, body.seen.reward) == (1, 0)


def test_the_robot_stops_when_its_localiser_falls_silent():
    body = Rover()
    body.at(0, tf("map", "odom"), goal_pose=goal(3, 0, "map"))
    for _ in range(52):
        body.at(0)
    assert body.executed.source == 0
    assert "TF has not renewed the way from 'odom' to 'map'" in body.said()
    assert body.at(0, tf("map", "odom")) == [3, 0]


def test_a_goal_in_a_frame_on_the_robot_stays_where_it_was_given():
    body = Rover()
    body.senses.receive_transforms(tf("base_link", "camera", x=0.5))
    assert body.at(0, tf("odom", "base_link"), goal_pose=goal(1, 0, "camera")) == [1.5, 0]
    assert body.at(0.02, tf("odom", "base_link", x=0.02)) == [1.48, 0]


def test_a_localiser_s_late_pose_corrects_the_odometry_of_its_own_time():
    body = Rover(localiser="amcl_pose")
    then_s = body.now_s
    for x in (0, 0.02, 0.04):
        body.at(x)
    pose = Record(position=xyz(5, 5), orientation=turned(math.pi / 2))
    body.hear("amcl_pose", Record(header=header(then_s, "map"), pose=Record(pose=pose)))
    assert body.at(0.06, goal_pose=goal(5, 7, "map")) == [1.94, 0]
    for _ in range(80):  # it says nothing while the robot stands
        seen = body.at(0.06)
    assert seen == [1.94, 0]
