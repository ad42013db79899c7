import json
from types import SimpleNamespace as Record

from graph.probe import sapience
from helpers import document, robot, write_robot
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from sapience_ros.body.robot_file import load_robot


def doctor(*arguments):
    process = sapience("doctor", *arguments)
    output, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    return process.returncode, output


def test_a_sound_robot_passes_and_can_be_drafted(probe, tmp_path):
    probe.stand_still(robot())
    commands = probe.commands(robot())
    code, output = doctor("arena")
    assert code == 0, output
    (draft := tmp_path / "draft.yaml").write_text(doctor()[1])
    drafted = load_robot(draft)
    assert (set(drafted.sensors), drafted.motors.topic) == ({"scan", "odom"}, "cmd_vel")
    assert drafted.safety.stop_zone.sensor == "scan"
    assert commands == []


def test_each_problem_comes_with_its_remedy(probe, tmp_path):
    probe.stand_still(robot())
    probe.commands(robot())
    stamped = Record(header=Record(stamp=Record(sec=12)), name=["elbow"], position=[0.0])
    probe.repeat("/joint_states", "sensor_msgs/msg/JointState", lambda: stamped)
    probe.repeat("/slow", "sensor_msgs/msg/Imu", Record, hz=1.5)
    sensors = {
        "misspelt": {"type": "laser_scan", "topic": "scna"},
        "mistyped": {"type": "range", "topic": "odom"},
        "joints": {"type": "joint_state", "topic": "joint_states", "joints": ["wrist"]},
        "slow": {"type": "imu", "topic": "slow"},
    }
    path = write_robot(
        tmp_path / "robot.yaml",
        sensors=sensors,
        motors=document()["motors"] | {"stamped": True},
        reward={},
        safety={},
    )
    code, output = doctor(path, "--json")
    findings = {finding["key"]: finding["text"] for finding in json.loads(output) if not finding["ok"]}
    assert code == 1
    assert "'/scan'" in findings["sensors.misspelt"]
    assert "carries nav_msgs/msg/Odometry" in findings["sensors.mistyped"]
    assert "no wrist; its joints are elbow" in findings["sensors.joints"]
    assert "raise timeout_s" in findings["sensors.slow"]
    assert "set motors.stamped to false" in findings["motors"]
    assert "set use_sim_time" in findings["clock"]


def test_a_draft_reads_the_description_and_asks_the_controller(probe, tmp_path):
    state = Record(name=["wrist", "idler", "elbow"], position=[0.0] * 3)
    probe.repeat("/joint_states", "sensor_msgs/msg/JointState", lambda: state)
    probe.hear("/arm/commands", "std_msgs/msg/Float64MultiArray")
    probe.declare_parameters("", [("joints", ["elbow", "wrist"]), ("interface_name", "velocity")])
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    urdf = '<robot><joint name="elbow" type="revolute"><limit lower="-1" upper="2"/></joint></robot>'
    probe.create_publisher(String, "/robot_description", latched).publish(String(data=urdf))
    (draft := tmp_path / "draft.yaml").write_text(text := doctor()[1])
    motors = load_robot(draft).motors
    assert (motors.command, list(motors.joints)) == ("velocity", ["elbow", "wrist"])
    assert motors.joints["elbow"].travel() == (-1, 2)
    assert "# - motors.joints.wrist: it has no lower or upper" in text
