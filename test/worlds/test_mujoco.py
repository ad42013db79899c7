import itertools
import math
import shutil
import sys

import numpy as np
import pytest
from helpers import ROOT, document, robot, urdf_arm

from sapience_ros import SapienceError
from sapience_ros.body.robot_file import load_robot
from sapience_ros.nodes.doctor.model_drafting import drafted_from_model
from sapience_ros.worlds.drivers import DriverTask, random_driver
from sapience_ros.worlds.simulation import build_world

pytest.importorskip("mujoco")

URDF = ROOT / "test/worlds/arm.urdf"
SLIDER = """<mujoco><option gravity="0 0 0"/><worldbody><body>
<joint name="shoulder" type="slide"/><geom size="0.1" mass="2"/></body></worldbody>
<actuator>{}</actuator></mujoco>"""


def arm(command="position", **sections):
    return robot("rrbot", **urdf_arm(command) | sections)


def driven(body, levels, ticks):
    """Return the channels, by name, after some levels have driven for some ticks."""
    task, joined = DriverTask(lambda _: levels, body, 0), 0
    while joined < ticks:
        joined += not task.tick()[0].gap
    return {
        f"{name}.{channel}": value
        for name, reading in task.simulation.senses.readings.items()
        for channel, value in zip(reading.sensor.channels(), reading.values.tolist(), strict=True)
    }


@pytest.mark.parametrize("command", ["position", "velocity"])
def test_a_urdf_gets_servos_that_hold_it_up_and_frames_for_its_fixed_links(command):
    seen = driven(arm(command), [0, -1], 15)
    shoulder, elbow = seen["joints.shoulder.position"], seen["joints.elbow.position"]
    assert (shoulder, elbow) == pytest.approx((0, -0.75), abs=0.03)
    tip = 0.5j + 0.3 * (np.exp(-1j * shoulder) + np.exp(-1j * (shoulder + elbow)))
    assert [seen[f"tip.{axis}"] for axis in "xyz"] == pytest.approx([tip.real, 0, tip.imag], abs=1e-6)


@pytest.mark.parametrize(
    "actuator",
    ["", "<motor gear='50' {}/>", "<position kp='90' kv='30' gear='2' {}/>", "<velocity kv='90' {}/>"],
)
@pytest.mark.parametrize(("command", "way"), [("effort", 0.5), ("velocity", 1), ("position", 1)])
def test_commands_are_in_the_joint_s_units_whatever_drives_it_in_the_model(tmp_path, actuator, command, way):
    (path := tmp_path / "slider.xml").write_text(SLIDER.format(actuator.format("joint='shoulder'")))
    body = arm(
        simulator={"world": "mujoco", "model": str(path)},
        sensors={"joints": {"type": "joint_state", "topic": "joint_states", "joints": ["shoulder"]}},
        motors=urdf_arm(command, joints={"shoulder": {"min": -0.5, "max": 0.5}})["motors"],
        reward={},
    )
    world = build_world(body, 0)
    world.advance(np.array([1 if command == "position" else 0.5]), 2.0)
    assert world.readings()["joint_states"].position == pytest.approx([way], abs=0.03)


def test_the_quadruped_stands_level_and_its_imu_feels_gravity():
    imu = {"type": "imu", "topic": "imu", "orientation": True}
    body = load_robot("quadruped")
    body = robot(
        "quadruped", simulator=body.simulator, sensors=document("quadruped")["sensors"] | {"imu": imu}
    )
    seen = driven(body, np.zeros(12), 40)
    assert [seen["imu.acceleration.z"], seen["imu.gravity.z"], seen["odom.linear"]] == pytest.approx(
        [9.81, -1, 0], abs=0.02
    )


def test_speeds_are_in_the_trunk_s_own_frame():
    world = build_world(load_robot("quadruped"), 0)
    world.data.qpos[3:7], world.data.qvel[:6] = [math.sqrt(0.5), 0, 0, math.sqrt(0.5)], [0, 2, 0, 1, 0, 0]
    world.advance(np.full(12, np.nan), 0)
    twist, imu = world.readings()["odom"].twist.twist, world.readings()["imu"]
    speeds = [twist.linear.x, twist.linear.y, twist.angular.x, imu.angular_velocity.x]
    assert speeds == pytest.approx([2, 0, 1, 1])


def test_after_each_ending_the_robot_starts_at_home_and_is_soon_driven_again():
    task = DriverTask(lambda _: [1, 1], arm(), 0)
    seen = [task.tick()[0] for _ in range(90)]
    starts = [now for before, now in itertools.pairwise(seen) if now.armed and not before.armed]
    assert len(starts) == 4
    assert max(abs(start.sensors[0]) for start in starts) <= 0.01
    assert [signal.sensors[0] for signal in seen if signal.ends_episode] == pytest.approx([1] * 3, abs=0.03)


def test_a_mesh_is_found_in_its_package_and_a_floating_model_stands_on_the_floor(tmp_path):
    for folder in ("urdf", "meshes"):
        (tmp_path / "arm_description" / folder).mkdir(parents=True)
    corners = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    (tmp_path / "arm_description/meshes/upper.obj").write_text(corners)
    path = shutil.copy(URDF, tmp_path / "arm_description/urdf")
    world = build_world(arm(simulator={"world": "mujoco", "model": str(path), "floating": True}), 0)
    world.advance(np.zeros(2), 0.5)
    assert world.model.nmesh == 1
    assert world.data.qpos[2] == pytest.approx(0.15, abs=0.002)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"simulator": {"world": "mujoco", "model": "nowhere.xml"}}, "there is no file nowhere.xml"),
        ({"simulator": {"world": "mujoco", "model": str(ROOT / "package.xml")}}, "MuJoCo cannot read"),
        ({"motors": urdf_arm(joints={"elbo": {"min": 0, "max": 1}})["motors"]}, "'elbo'; .* is 'elbow'"),
        ({"simulator": {"world": "mujoco", "model": str(ROOT / "LICENSE")}}, "neither an MJCF"),
        ({"motors": document()["motors"]}, "takes commands for joints"),
        ({"sensors": {"s": {"type": "laser_scan", "topic": "scan"}}}, "sensors.s: MuJoCo gives only"),
        ({"sensors": {"s": {"type": "image", "topic": "image/compressed"}}}, "and uncompressed image"),
        ({"sensors": {"s": {"type": "image", "topic": "image"}}}, 'no camera; add <camera name="s"/>'),
        ({"sensors": {"s": {"type": "transform", "from": "world", "to": "top"}}}, "'top'; .* is 'tip'"),
    ],
)
def test_what_mujoco_cannot_play_is_named(sections, message):
    sections = sections | {"sensors": urdf_arm()["sensors"] | sections.get("sensors", {})}
    with pytest.raises(SapienceError, match=message):
        build_world(arm(**sections), 0)


def test_without_mujoco_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(SapienceError, match="pip install mujoco"):
        build_world(load_robot("quadruped"), 0)


def draft(tmp_path, model):
    (path := tmp_path / "draft.yaml").write_text(drafted_from_model(model))
    task = DriverTask(random_driver(0), body := load_robot(path), 0)
    assert not [task.tick()[0] for _ in range(12)][-1].gap
    return body


def test_a_draft_has_a_urdf_s_limits_and_can_be_played(tmp_path):
    body = draft(tmp_path, URDF)
    shoulder = body.motors.joints["shoulder"]
    assert (shoulder.travel(), shoulder.max, body.sensors["joints"].continuous) == (
        (-1.5, 1.2),
        0.8,
        ["elbow"],
    )


def test_a_draft_gives_legs_a_home_within_their_travel(tmp_path):
    body = draft(tmp_path, ROOT / "config/quadruped.xml")
    assert list(body.sensors) == ["joints", "imu", "odom"]
    assert body.motors.joints["lf_knee"].reach() == pytest.approx((-1.85, -1.25))
