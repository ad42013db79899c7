"""What `doctor` drafts and finds, from surveys that are made up."""

import math
from types import SimpleNamespace as Record

import numpy as np
import pytest
from helpers import document, header, joints, robot, scan
from ruamel.yaml import YAML

from sapience_ros.body.robot import Robot
from sapience_ros.nodes.doctor.clock_checks import clock_finding
from sapience_ros.nodes.doctor.description import described_joints
from sapience_ros.nodes.doctor.drafting import drafted
from sapience_ros.nodes.doctor.motor_checks import motor_problems, reward_problems
from sapience_ros.nodes.doctor.sensor_checks import sensor_problems
from sapience_ros.nodes.doctor.survey import Controller, End, Heard, Survey

TIMES = 1.8e9 + np.arange(20) / 10
COMMANDS = "/forward_position_controller/commands"
REWARD = {"button_reward": 1.0}
URDF = """<?xml version="1.0"?>
<robot name="arm">
  <joint name="foot" type="fixed"/>
  <joint name="joint1" type="continuous"><limit effort="100" velocity="1.0"/></joint>
  <joint name="joint2" type="revolute">
    <limit lower="-2" upper="2" effort="5" velocity="0.05"/>
    <safety_controller soft_lower_limit="-1.5" soft_upper_limit="2.5" k_velocity="10"/>
  </joint>
  <joint name="swing" type="continuous"/>
  <ros2_control name="arm" type="system">
    <joint name="joint1">
      <command_interface name="position">
        <param name="min">-1</param><param name="max">1</param>
      </command_interface>
    </joint>
    <joint name="joint2"><command_interface name="position"/></joint>
    <joint name="swing"><state_interface name="position"/></joint>
  </ros2_control>
</robot>"""


def publish(survey, topic, kind, make, node="/driver", late_s=0.0):
    survey.publishers.setdefault(topic, []).append(End(node, f"sensor_msgs/msg/{kind}"))
    heard = [*survey.heard.get(topic, []), *(Heard(t + late_s, make(t)) for t in TIMES)]
    survey.heard[topic] = sorted(heard, key=lambda each: each.wall_s)


def base(ranges=(2.0,) * 360, yaw=0.0, roll=0.0, late_s=0.0, tf=True):
    def make(seconds):
        message = scan(ranges, least=0.1)
        message.header = header(seconds, "laser")
        return message

    survey = Survey(listeners={"/cmd_vel": [End("/base", "geometry_msgs/msg/Twist")]})
    publish(survey, "/scan", "LaserScan", make, late_s=late_s)
    (c, s), (cr, sr) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in (yaw, roll))
    rotation = Record(x=c * sr, y=s * sr, z=s * cr, w=c * cr)
    pose = Record(translation=Record(x=-0.04, y=0.1, z=0.2), rotation=rotation)
    link = Record(header=header(0, "base_link"), child_frame_id="laser", transform=pose)
    survey.transforms += [Record(transforms=[link])] * tf
    return survey


def arm(urdf=URDF, topic=COMMANDS, **controller):
    survey = Survey(
        listeners={topic: [End("/controller", "std_msgs/msg/Float64MultiArray")]}, description=urdf
    )
    survey.controllers[topic] = Controller(**controller)
    report(survey, ["joint1", "swing", "joint2"])
    return survey


def report(survey, names, node="/driver"):
    late_s = 0.01 * len(survey.heard)
    publish(
        survey,
        "/joint_states",
        "JointState",
        lambda t: joints(names, [0.0] * len(names), (), t),
        node,
        late_s,
    )


def draft(survey, **sections):
    return Robot.model_validate(YAML(typ="safe").load(drafted(survey)) | sections)


def found(body, survey):
    findings = [*sensor_problems(body, survey), *motor_problems(body, survey), *reward_problems(body)]
    return "\n".join(f"{f.key}: {f.text}" for f in [*findings, clock_finding(body, survey)] if not f.ok)


def rrbot(**changes):
    return robot("rrbot", motors=document("rrbot")["motors"] | changes)


@pytest.mark.parametrize(("yaw", "roll"), [(math.pi / 2, 0), (0, math.pi), (-2.0, math.pi)])
def test_a_draft_takes_the_lidar_s_mount_from_tf_and_then_passes(yaw, roll):
    survey = base(yaw=yaw, roll=roll)
    body = draft(survey, reward=REWARD)
    mount = body.sensors["scan"].mount
    assert (mount.x_m, mount.y_m, mount.yaw) == pytest.approx((-0.04, 0.1, yaw), abs=1e-5)
    assert mount.upside_down == bool(roll)
    assert found(body, survey) == ""


def test_a_mount_that_disagrees_with_tf_or_is_unknown_is_found():
    assert "but TF has the lidar at" in found(draft(base(), reward=REWARD), base(yaw=math.pi / 2))
    assert "nor TF places the frame 'laser'" in found(draft(base(tf=False), reward=REWARD), base(tf=False))
    assert "nor TF places" in drafted(base(tf=False))


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        ([np.inf] * 360, "no ray has a return"),
        ([np.nan] * 359 + [2.0], "it is blind"),
        ([2.0] * 60 + [0.0] * 240 + [2.0] * 60, "67% of its rays"),
        ([np.nan] * 40 + [2.0] * 280 + [np.nan] * 40, "could not drive ahead"),
        ([0.33] * 10 + [2.0] * 350, "could not drive ahead"),
    ],
)
def test_a_scan_that_would_keep_the_base_still_is_found(ranges, words):
    assert words in found(draft(base(), reward=REWARD), base(ranges))


@pytest.mark.parametrize(
    ("late_s", "words"),
    [(0.7, "0.7 s behind"), (-0.7, "0.7 s ahead"), (0.2, "no stamp"), (-0.05, "no stamp")],
)
def test_stamps_that_are_off_are_found(late_s, words):
    finding = clock_finding(draft(base()), base(late_s=late_s))
    assert words in finding.text
    assert finding.ok == (words == "no stamp")


def test_in_simulated_time_stamps_are_held_against_the_simulator_s_clock():
    body, survey = draft(base(), reward=REWARD), base()
    survey.sim_time = True
    assert "nothing arrives on /clock" in found(body, survey)
    survey.heard["/clock"] = [Heard(t, Record(clock=header(t - TIMES[0] + 5).stamp)) for t in TIMES]
    for wall_s, message in survey.on("scan"):
        message.header = header(wall_s - TIMES[0] + 5, "laser")
    assert found(body, survey) == ""


def test_a_base_with_no_stop_zone_or_another_driver_is_found():
    survey = base()
    survey.publishers["/cmd_vel"] = [End(node, "") for node in ("/teleop_twist_joy", "/sapience/reflex")]
    text = found(draft(survey, reward=REWARD, safety={}), survey)
    assert "safety.stop_zone: there is none" in text
    assert "also published by /teleop_twist_joy, past" in text


def test_a_draft_is_not_ok_until_it_has_limits_and_a_reward():
    survey = arm(urdf="")
    for text in found(draft(survey), survey), drafted(survey):
        assert "reward: there is none" in text
        assert "motors.joints.joint1: it has no lower or upper" in text
    assert "does not name its joints" in drafted(survey)


def test_a_draft_takes_its_limits_from_the_description_and_leaves_a_passive_joint_out():
    body = draft(arm(), reward=REWARD)
    limits = {name: (j.min, j.max, j.lower, j.upper) for name, j in body.motors.joints.items()}
    assert limits == {"joint1": (-0.1, 0.1, -1, 1), "joint2": (-0.05, 0.05, -1.5, 2)}
    assert body.sensors["joint_states"].continuous == ["swing"]
    assert found(body, arm()) == ""


def test_a_draft_follows_the_controller_and_never_guesses_the_command():
    motors = draft(arm("", "/arm/commands", joints=("joint2", "joint1"), interface="effort")).motors
    assert (list(motors.joints), motors.command) == (["joint2", "joint1"], "effort")
    assert draft(arm(topic="/arm/commands")).motors.command == "position"
    assert "command: FILL_IN" in drafted(arm("", "/arm/commands"))


@pytest.mark.parametrize(
    ("markup", "driven"),
    [
        ('<transmission><joint name="b"/></transmission>', "b"),
        ('<joint name="d" type="prismatic"><limit upper="1" effort="3" velocity="1"/></joint>', "d"),
        ("", "ab"),
    ],
)
def test_without_ros2_control_other_signs_say_which_joints_have_motors(markup, driven):
    described = described_joints(
        f"""<robot>{markup}<joint name="a" type="revolute"><limit effort="0" velocity="0"/></joint>
        <joint name="b" type="continuous"/><joint name="c" type="revolute"><mimic joint="a"/></joint>
        </robot>"""
    )
    assert "".join(name for name, joint in described.items() if joint.driven) == driven
    assert set(described["a"].ranges.values()) == {(-math.inf, math.inf)}


def test_a_file_is_held_against_the_description_and_the_controller():
    wide = {"min": -0.5, "max": 0.5, "lower": -1.2, "upper": 1.0}
    text = found(rrbot(joints=dict.fromkeys(("joint1", "joint2", "swing"), wide)), arm())
    assert "joint1: robot_description limits its position to -1 to 1" in text
    assert "joint2: robot_description limits its velocity to -0.05 to 0.05" in text
    assert "swing: robot_description gives it no motor" in text
    assert "commands it by position" in found(rrbot(command="velocity"), arm())
    assert "takes joint2, joint1" in found(rrbot(), arm("", joints=("joint2", "joint1")))
    assert "takes effort, not position" in found(rrbot(), arm("", interface="effort"))
    assert "not XML" in found(rrbot(), arm("<robot"))
    assert found(rrbot(), arm("", joints=("joint1", "joint2"), interface="position")) == ""


@pytest.mark.parametrize(
    ("names", "words"),
    [(["joint2", "finger"], "reports joint2"), (["joint1", "swing", "joint2"], "the same")],
)
def test_two_publishers_of_one_joint_are_named_even_while_they_agree(names, words):
    report(survey := arm(""), names, "/joint_state_publisher")
    text = found(rrbot(), survey)
    assert "/driver and /joint_state_publisher" in text
    assert words in text


def test_publishers_of_different_joints_are_fine():
    report(survey := arm(""), ["finger"], "/gripper")
    assert found(rrbot(), survey) == ""
