import shutil
import signal
import subprocess
import sys
import time

import pytest
from helpers import ROOT, document, urdf_arm, write_robot
from recorder import message, write_bag

from sapience_ros import Brain
from sapience_ros.runs.folder import RunFolder


def test_train_resumes_and_eval_and_report_change_no_checkpoint(sapience, tmp_path):
    out = tmp_path / "<b>ü & $run"
    assert sapience("train", "reacher", "--ticks", 150, "--out", out, "--json")["ticks"] == 150
    assert "250 ticks" in sapience("train", "reacher", "--ticks", 100, "--out", out)
    saved = {path: path.read_bytes() for path in RunFolder(out).checkpoints()}
    figures = sapience("eval", out, "--attempts", 2, "--json")
    assert figures == sapience("eval", out, "--attempts", 2, "--json")
    assert figures["brain"]["attempts"] == figures["random"]["attempts"] == 2
    (out / "report.html").unlink()
    sapience("report", out)
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;b&gt;ü &amp;" in page
    assert "http" not in page.split("base64")[0]
    assert saved == {path: path.read_bytes() for path in RunFolder(out).checkpoints()}
    assert "does not fit: " in sapience("train", "arena", "--out", out)
    assert "reacher" in RunFolder(out).robot_file.read_text()


def test_the_report_shows_distance_and_coverage(sapience, tmp_path):
    figures = sapience("train", "turtlebot3", "--ticks", 200, "--json")
    assert 0 < figures["travelled_m"] <= 200 * 0.022
    assert 0 < figures["covered_m2"] < figures["travelled_m"]
    assert f"drove {figures['travelled_m']} m" in (tmp_path / figures["report"]).read_text("utf-8")


def half_silent_bag(path, joint):
    state = {"name": [joint], "position": [0.0]}
    states = [message(tick / 10, "joint_states", "sensor_msgs/JointState", **state) for tick in range(10)]
    speeds = [message(tick / 10, "commands", "std_msgs/Float64MultiArray", data=[0.1]) for tick in range(21)]
    return write_bag(path, states + speeds)


@pytest.fixture
def arm(tmp_path):
    sensors = {"joints": {"type": "joint_state", "topic": "joint_states", "joints": ["a"]}}
    motors = {
        "type": "joints",
        "topic": "commands",
        "command": "velocity",
        "joints": {"a": {"min": -1, "max": 1}},
    }
    return write_robot(tmp_path / "arm.yaml", "rrbot", sensors=sensors, motors=motors, reward={})


def test_training_from_a_bag_ends_with_what_was_used_and_skipped(sapience, tmp_path, arm):
    bag = half_silent_bag(tmp_path / "bag", "a")
    assert sapience("train", arm, "--bag", bag).splitlines()[-3:-1] == [
        "20 ticks of the bag: 12 used, 12 of them imitated, and 8 skipped",
        "  7 skipped: sensor joints: nothing arrives on joint_states for 'a'",
    ]


def test_a_bag_with_no_usable_tick_fails_and_leaves_nothing(sapience, tmp_path, arm):
    (line,) = sapience("train", arm, "--bag", half_silent_bag(tmp_path / "bag", "b")).splitlines()
    assert "has no usable tick: 20 skipped: sensor joints" in line
    assert not (tmp_path / "runs").exists()


def test_a_robot_that_its_simulator_cannot_play_still_gets_a_report(sapience, tmp_path):
    sensors = document("pendulum")["sensors"] | {"imu": {"type": "imu", "topic": "imu", "hidden": True}}
    name = write_robot(tmp_path / "robot.yaml", "pendulum", sensors=sensors)
    readings = (
        ("imu", "sensor_msgs/Imu", {}),
        ("joint_states", "sensor_msgs/JointState", {"name": ["pivot"], "position": [1], "velocity": [0]}),
    )
    messages = [message(t / 20, topic, kind, **fields) for t in range(9) for topic, kind, fields in readings]
    figures = sapience("train", name, "--bag", write_bag(tmp_path / "bag", messages), "--json")
    assert figures["bag"]["used"] == 7
    assert "simulator has no sensor_msgs/msg/Imu on imu" in (tmp_path / figures["report"]).read_text("utf-8")


def test_a_gymnasium_task(sapience):
    assert sapience("train", "--gym", "CartPole-v1", "--ticks", 200, "--json")["attempts"] > 1
    assert sapience("eval", "runs/CartPole-v1", "--attempts", 2, "--json")["brain"]["mean_return"] >= 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "robot.yaml"], "rate_hertz: unknown key"),
        (["run", "robot.yaml"], "rate_hertz: unknown key"),
        (["train", "nothing"], "the shipped robots are arena"),
        (["train", "rrbot"], "needs a world"),
        (["train", "typo.yaml"], "nothing arrives for 'pole'"),
        (["train"], "either ROBOT"),
        (["train", "--gym", "Nope-v0"], "Nope"),
        (["train", "arena", "--bag", "nowhere"], "cannot read the bag"),
        (["train", "arena", "--replay"], "needs ROBOT and --out"),
        (["train", "arena", "--replay", "--out", "runs/none"], "no checkpoint"),
        (["doctor", "arena", "--model", "arm.urdf"], "either ROBOT"),
        (["eval", "nowhere"], "no checkpoint"),
        (["report", "nowhere"], "no checkpoint"),
        (["report", "nowhere", "elsewhere"], "no checkpoint"),
        (["run", "arena", "--frozen"], "no checkpoint"),
        (["run", "arena", "--checkpoint", "best"], "it is for a frozen run"),
        (["eval", "nowhere", "--live"], "no checkpoint"),
        (["eval", "nowhere", "--armed"], "go with --live"),
        (["pin", "runs/none", "good"], "no checkpoint"),
        (["restore", "runs/none", "best"], "no checkpoint"),
        (["checkpoints", "nowhere"], "no checkpoint"),
        (["tensorboard", "runs/none"], "no journal"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(sapience, tmp_path, arguments, message):
    write_robot(tmp_path / "robot.yaml", rate_hertz=10)
    misnamed = document("pendulum")["sensors"]["joints"] | {"joints": ["pivot", "pole"]}
    write_robot(tmp_path / "typo.yaml", "pendulum", sensors={"joints": misnamed})
    (line,) = sapience(*arguments).splitlines()
    assert message in line
    assert not (tmp_path / "runs").exists()


def test_interrupted_training_is_saved(tmp_path):
    command = [
        sys.executable,
        "-m",
        "sapience_ros.cli.main",
        "train",
        "pendulum",
        "--ticks",
        "1000000",
        "--out",
        tmp_path,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(tmp_path.glob("journal/observation*")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert 100 <= Brain.load(RunFolder(tmp_path).checkpoints()[-1]).ticks < 1000000


def test_a_run_finds_its_model_from_anywhere_and_reports_its_action_rate(sapience, tmp_path):
    pytest.importorskip("mujoco")
    (tmp_path / "my robot").mkdir()
    shutil.copy(ROOT / "test/worlds/arm.urdf", tmp_path / "my robot")
    sections = urdf_arm() | {"simulator": {"world": "mujoco", "model": "arm.urdf"}}
    name = write_robot(tmp_path / "my robot/arm.yaml", "rrbot", **sections)
    assert 0 < sapience("train", name, "--ticks", 100, "--out", "run", "--json")["action_rate"] < 0.5
    figures = sapience("eval", "run", "--attempts", 1, "--json")
    assert figures["brain"]["action_rate"] < 0.3 < figures["random"]["action_rate"]


def test_export_writes_a_model_and_overwrites_nothing_else(sapience, tmp_path):
    sapience("train", "reacher", "--ticks", 150, "--out", "run")
    assert "must end in .onnx" in sapience("export", "run", "--onnx", "run/trained_with.yaml")
    assert "agreement with its teacher is 0." in sapience("export", "run", "--onnx", "out/habit.onnx")
    assert b"joint2" in (tmp_path / "out/habit.onnx").read_bytes()
