import gc

import numpy as np
import pytest
from helpers import robot

from sapience_ros import SapienceError
from sapience_ros.body.robot_file import load_robot
from sapience_ros.worlds.mujoco import opengl
from sapience_ros.worlds.simulation import build_world

pytest.importorskip("mujoco")

# Seen from `above`, which rides on the slide, the red ball is up and to the left.
MODEL = """<mujoco><visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>
<worldbody><camera name="away" pos="0 0 -1"/><geom size="0.2" pos="-0.5 0.5 0" rgba="1 0 0 1"/>
<body pos="0 0 1"><joint name="slide" type="slide" axis="1 0 0"/><geom size="0.01" pos="0 0 1"/>
<camera name="above" fovy="90"/></body></worldbody></mujoco>"""
MOTORS = {"type": "joints", "topic": "go", "command": "velocity", "joints": {"slide": {"min": -1, "max": 1}}}


@pytest.fixture
def filmed(tmp_path):
    (path := tmp_path / "model.xml").write_text(MODEL)

    def world(**sensors):
        sensors = {name: {"type": "image", "topic": name} | keys for name, keys in sensors.items()}
        simulator = {"world": "mujoco", "model": str(path)}
        return build_world(robot("rrbot", simulator=simulator, sensors=sensors, motors=MOTORS, reward={}), 0)

    return world


def pixels(message):
    return message.data.reshape(message.height, message.width, -1)


def middle(message):
    return np.argwhere(pixels(message)[..., 0]).mean(axis=0) + 0.5


@pytest.mark.parametrize(
    ("colour", "encoding", "ball"), [(True, "rgb8", [255, 0, 0]), (False, "mono8", [85])]
)
def test_a_picture_is_upright_and_as_the_sensor_asks_and_follows_the_robot(filmed, colour, encoding, ball):
    world = filmed(above={"width": 30, "height": 20, "colour": colour}, away={})
    before = world.readings()
    world.advance(np.array([-0.5]), 1)
    assert (before["above"].encoding, before["above"].step) == (encoding, 30 * len(ball))
    assert pixels(before["above"])[5, 10].tolist() == ball
    assert middle(before["above"]) == pytest.approx([5, 10], abs=0.7)
    assert middle(world.readings()["above"]) == pytest.approx([5, 15], abs=0.7)
    assert not before["away"].data.any()


def test_sensors_that_share_a_topic_get_a_picture_that_is_enough_for_each(filmed):
    world = filmed(small={"topic": "above", "width": 8, "height": 40, "colour": True}, above={})
    assert pixels(world.readings()["above"]).shape == (40, 32, 3)


def test_among_several_cameras_a_sensor_must_name_one(filmed):
    with pytest.raises(SapienceError, match=r"sensors.eye: .* same name; it has 'away', 'above'"):
        filmed(eye={})


def test_a_world_s_picture_outlives_another_world():
    first, second = (build_world(load_robot("seeker"), 0) for _ in range(2))
    expected = first.readings()["image"].data
    assert np.array_equal(second.readings()["image"].data, expected)
    del first
    gc.collect()
    assert np.array_equal(second.readings()["image"].data, expected)


def test_only_a_camera_needs_opengl_and_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv("MUJOCO_GL", raising=False)
    monkeypatch.setattr(opengl, "find_library", lambda _: None)
    assert "imu" in build_world(load_robot("quadruped"), 0).readings()
    with pytest.raises(SapienceError, match="apt install libosmesa6"):
        build_world(load_robot("seeker"), 0)
