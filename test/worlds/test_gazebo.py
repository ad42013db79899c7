from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import ROOT, document, robot
from ruamel.yaml import YAML

from sapience_ros import SapienceError
from sapience_ros.worlds.gazebo import client
from sapience_ros.worlds.gazebo.client import HERE
from sapience_ros.worlds.simulation import build_world


def twins(name):
    return build_world(robot(name), 0, gazebo=True), build_world(robot(name), 0)


def test_the_pendulum_swings_as_the_built_in_one_and_its_torque_is_limited(gazebo):
    real, model = twins("pendulum")
    for _ in range(2):
        for _ in range(20):
            real.advance(np.array([9.0]), 0.05)
            model.advance(np.array([1.5]), 0.05)
        assert real.angle == pytest.approx(model.angle, abs=0.02)
        real.next_attempt()
        model.next_attempt()


def test_it_steps_on_past_first_scans_that_do_not_come(gazebo, monkeypatch):
    exchange, answers = client.Gazebo._exchange, []

    def losing_the_first_two(*arguments):
        answers.append(exchange(*arguments))
        return answers[-1] and len(answers) > 2

    monkeypatch.setattr(client.Gazebo, "_exchange", losing_the_first_two)
    server = client.Gazebo("arena", 0.1)
    assert server.steps > 2 * server.scan_steps
    assert len(server.state["scan"]["ranges"]) == 360


def test_the_robot_drives_sees_and_bumps_as_in_the_built_in_arena(gazebo):
    real, model = twins("arena")
    for _ in range(10):
        real.advance(np.array([0.2, 0.7]), 0.1)
        model.advance(np.array([0.2, 0.7]), 0.1)
    assert real.pose == pytest.approx(model.pose, abs=0.03)
    model.pose = real.pose
    assert np.quantile(np.abs(real.ranges().clip(0, 3) - model.ranges().clip(0, 3)), 0.9) < 0.05
    for _ in range(250):
        real.advance(np.array([0.22, 0.0]), 0.1)
    assert real.contact
    assert real.clearance(real.pose[:2]) > 0.1


def test_gazebo_refuses_a_world_that_it_lacks():
    with pytest.raises(SapienceError, match="not reacher"):
        build_world(robot("reacher"), 0, gazebo=True)


def test_the_worlds_need_no_network_and_the_bridge_fits_them():
    assert not [path for path in HERE.glob("*.sdf") if "uri" in path.read_text()]
    bridged = {
        row["topic_name"][1:]: row["ros_type_name"] for row in YAML().load(ROOT / "config/gazebo/bridge.yaml")
    }
    topics = {e.text for e in ElementTree.parse(HERE / "arena.sdf").iter() if e.tag.endswith("topic")}
    assert bridged.keys() == topics | {"clock"}
    assert bridged[document("turtlebot3")["motors"]["topic"]] == robot("turtlebot3").motors.message_type()
