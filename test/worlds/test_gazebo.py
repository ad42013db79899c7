import math
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import ROOT, document, robot, sizes_of
from ruamel.yaml import YAML

from sapience_ros import SapienceError
from sapience_ros.brain.signals import MotorCommand, Source
from sapience_ros.worlds.gazebo import client
from sapience_ros.worlds.gazebo.client import HERE
from sapience_ros.worlds.gazebo.model import read_model
from sapience_ros.worlds.simulation import Simulation, build_world, world_class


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


def own_model(tmp_path, *edits, **scan):
    """Return a robot whose model is the arena's own, with its plugin, after some edits to its text."""
    text = ElementTree.tostring(
        ElementTree.parse(HERE / "arena.sdf").find(".//model[@name='robot']")
    ).decode()
    text = f'<sdf version="1.8">{text}</sdf>'
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (path := tmp_path / "a <&> b.sdf").write_text(text)
    sensors, terms = document()["sensors"], document()["reward"]["terms"]
    return robot(
        simulator={"world": "arena", "model": str(path)},
        sensors={"scan": sensors["scan"] | scan, "goal": sensors["goal"]},
        reward={"terms": {"arrival": terms["arrival"]}},
        safety={},
    )


def test_a_model_s_own_odometry_drifts_and_the_transform_brings_it_to_a_map_goal(gazebo, tmp_path):
    wrong_wheels = "<wheel_radius>0.033", "<wheel_radius>0.04"
    lidar = ("0 0 0.15 0 0 0", "0.05 0 0.15 0 0 1"), ("<update_rate>10", "<update_rate>2")
    body = own_model(tmp_path, wrong_wheels, *lidar, mount={"x_m": 0.05, "yaw": 1})
    simulation = Simulation(body, sizes_of(body), world := build_world(body, 0, gazebo=True))
    start = world.pose
    world.goal = start[:2] - [0.9, 0.2]  # with no pillar in the way
    while not (seen := simulation.observe()).ends_episode:
        assert not seen.fault
        levels = np.clip([1 - 4 * abs(seen.sensors[-1]), 2 * seen.sensors[-1]], -1, 1)
        simulation.act(seen, {Source.DELIBERATE: MotorCommand(sizes_of(body), active=True, levels=levels)})
    assert seen.outcome > 0
    assert 0.25 < math.dist(world.goal, world.position()) < 0.33  # it drifts between corrections too
    assert math.hypot(*world.odometry[:2]) > 1.15 * math.dist(start[:2], world.position())


def test_a_model_s_lidar_must_be_where_the_robot_file_says(gazebo, tmp_path):
    with pytest.raises(SapienceError, match=r"sensors\.scan\.mount: .*x_m: 0\.05.*upside_down: true"):
        build_world(own_model(tmp_path, ("0 0 0.15 0 0 0", "0.05 0 0.15 3.1416 0 0")), 0, gazebo=True)


BODY = "<cylinder><radius>0.12</radius><length>0.08</length></cylinder>"
ONLINE = "<mesh><uri>https://example.invalid/body.stl</uri></mesh>"


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("</sdf>", "", "no element found: line"),
        ("sdf", "robot", "converts a URDF"),
        ("</model>", "<include><uri>model://arm</uri></include></model>", "includes other models"),
        ("gz-sim-diff-drive-system", "libgazebo_ros_diff_drive.so", "DiffDrive"),
        ("<left_joint>left", "<left_joint>lfet", "left_joint is 'lfet'"),
        ("gpu_lidar", "camera", "no gpu_lidar"),
        ("<update_rate>10", "<update_rate>fast", "'fast'"),
        ("<update_rate>10", "<update_rate>0.01", "under 1 Hz"),
        (
            "</sensor>",
            "</sensor><projector><texture>https://example.invalid/a</texture></projector>",
            "a URI",
        ),
        (BODY, ONLINE, "the collision mesh https:"),
    ],
)
def test_a_model_that_cannot_play_the_robot_is_refused_in_a_line(tmp_path, old, new, why):
    with pytest.raises(SapienceError, match=f"^simulator.model: .*{why}"):
        world_class(own_model(tmp_path, (old, new)), gazebo=True)


def test_gazebo_gets_no_other_plugin_of_a_model_and_only_meshes_on_this_machine(tmp_path):
    (mesh := tmp_path / "lid.stl").touch()
    local = f"<mesh><uri>model://{tmp_path.name}/lid.stl</uri></mesh>"
    visuals = "".join(f"<visual><geometry>{shape}</geometry></visual>" for shape in (ONLINE, local))
    own_model(tmp_path, ("</sensor>", f'<plugin filename="other.so"/></sensor>{visuals}'))
    model = read_model(next(tmp_path.glob("*.sdf")))
    assert [uri.text for uri in model.iter("uri")] == [str(mesh)]
    assert [plugin.get("filename") for plugin in model.iter("plugin")] == ["gz-sim-diff-drive-system"]
