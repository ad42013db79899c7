"""Resuming under an edited robot file, from a checkpoint of today and from one of release 0.3.0."""

import functools
import tempfile
from pathlib import Path

import gymnasium
import pytest
from helpers import write_robot

from sapience_ros import Brain, SapienceError
from sapience_ros.body.robot_file import load_robot, robot_of, shipped_robots
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.runs import fitting
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.matching import Edit

LEFT = "  left: {type: range, topic: sonar_l}\n"
RIGHT = "  right: {type: range, topic: sonar_r}\n"
HIP = "    hip: {min: -0.5, max: 0.5}\n"
KNEE = "    knee: {min: -0.5, max: 0.5}\n"
ARM = f"""\
sensors:
  tip: {{type: fields, topic: point, message: geometry_msgs/msg/Point, paths: [x, y]}}
{LEFT}{RIGHT}\
  rear: {{type: range, topic: sonar_b, hidden: true}}
  pose: {{type: joint_state, topic: joint_states, joints: [hip, knee, toe]}}
motors:
  type: joints
  topic: commands
  command: velocity
  joints:
{HIP}{KNEE}\
    wrist: {{min: -1, max: 1, feedback: {{of: tip.x, gain: 2, lowest: -3, highest: 3}}}}
reward:
  terms:
    high: {{of: tip.y, weight: 1.0e-7}}
    clear: {{of: rear, weight: -1}}
    bent: {{of: pose.knee.position, weight: 2}}
    easy: {{of: abs(pose.knee.position - rear) + motors.wrist, weight: 2}}
"""
BLIND = "sensors: {imu: {type: imu, topic: imu}}\n" + ARM[ARM.index("motors:") : ARM.index("    wrist")]


def edited(changes):
    text = ARM
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def start(folder, text):
    """Begin a run as every command does, and return the checkpoint that it resumes."""
    (path := folder.path / "robot.yaml").write_text(text)
    new = new_manifest(load_robot(path), 0)
    with folder.claimed():
        folder.keep_robot(str(path), new)
    return folder.resume(new)


@functools.cache
def trained():
    with tempfile.TemporaryDirectory() as path:
        brain = Brain.from_checkpoint(start(RunFolder(Path(path)), ARM))
    return Checkpoint(brain.manifest().model_copy(update={"ticks": 7}), {"caller": b"learned"})


@pytest.fixture(params=["today", "0.3.0"])
def folder(request, tmp_path, monkeypatch):
    folder, (manifest, parts) = RunFolder(tmp_path), trained()
    start(folder, ARM)
    if request.param == "0.3.0":
        terms = load_robot(folder.robot_file).reward.terms.values()
        reward = ",".join(sorted(term.model_dump_json(exclude_defaults=True) for term in terms))
        manifest = manifest.model_copy(update={"robot": {}, "reward": reward})
    folder.save(Checkpoint(manifest, parts))
    monkeypatch.setattr(fitting, "_rescored", lambda old, _: Checkpoint(old.manifest, {}))
    return folder


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"velocity": "effort"}, "took velocity commands, and now take effort"),
        ({HIP: HIP.replace("max: 0.5", "max: 5")}, "hip meant commands of -0.5 to 0.5, and now .* 5.0"),
        ({"highest: 3": "highest: 1"}, "wrist meant targets of -3.0 to 3.0 for tip.x"),
        ({"of: tip.x": "of: tip.y"}, "now mean targets .* for tip.y"),
        ({ARM: BLIND}, "none of its inputs is left; they were tip.x, tip.y, left"),
        ({"motors:": "rate_hz: 20\nmotors:"}, "rate_hz was 10, and is now 20"),
    ],
)
def test_a_change_of_meaning_is_refused_with_its_cause(folder, changes, cause):
    with pytest.raises(SapienceError, match=f"does not fit: .*{cause}"):
        start(folder, edited(changes))
    assert folder.robot_file.read_text() == ARM


@pytest.mark.parametrize(
    ("changes", "inputs", "motors", "told"),
    [
        ({"[x, y]": "[y, x]"}, "1023456", "012", "reordered inputs"),
        ({"[x, y]": "[y, x]", "tip": "hand"}, "1023456", "012", "reordered inputs"),
        ({"[hip, knee, toe]": "[knee, hip, toe]"}, "0123546", "012", "reordered inputs"),
        (
            {"toe": "heel"},
            "012345+",
            "012",
            "dropped inputs: pose.toe.position; added inputs: pose.heel.position",
        ),
        ({LEFT + RIGHT: RIGHT + LEFT}, "0132456", "012", "reordered inputs"),
        ({LEFT + RIGHT: RIGHT + LEFT, "sonar": "ir"}, "0132456", "012", "reordered inputs"),
        ({"_l}": "_x}", "_r}": "_l}", "_x}": "_r}"}, "0132456", "012", "reordered inputs"),
        (
            {"_r}": "_r, hidden: true}", "_b, hidden: true": "_b"},
            "012+456",
            "012",
            "dropped inputs: right.nearness; added inputs: rear.nearness",
        ),
        ({LEFT: ""}, "013456", "012", "dropped inputs: left.nearness"),
        ({HIP + KNEE: KNEE + HIP}, "0123456", "102", "reordered motors"),
        ({"knee: {": "toe: {"}, "0123456", "0+2", "dropped motors: knee; added motors: toe"),
        ({HIP: ""}, "0123456", "12", "dropped motors: hip"),
        ({"motors:": "inputs: {gap: left - right}\nmotors:"}, "0123456+", "012", "added inputs: gap"),
        (
            {"motors:": "attempts: {target: {x: [0, 1]}}\nmotors:"},
            "0123456+",
            "012",
            "added inputs: target.x",
        ),
    ],
)
def test_channels_are_followed_by_name_and_a_frozen_run_says_what_changed(
    folder, changes, inputs, motors, told
):
    (path := folder.path / "edited.yaml").write_text(edited(changes))
    origins = Edit(load_robot(folder.robot_file), load_robot(path)).origins()
    assert ["".join(str(at) if at >= 0 else "+" for at in each) for each in origins] == [inputs, motors]
    with pytest.raises(SapienceError, match=f"has {told}. Undo that, or carry it over"):
        RunFolder(folder.path, frozen=True).begin(str(path), new_manifest(load_robot(path), 0))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tip": "hand", "rear": "behind", "pose": "arm", "high:": "up:"},
        {"sonar": "/robot/ir", "commands": "arm/commands"},
        {"left": "port", "sonar_l": "ir", "rear": "behind", "sonar_b": "ir_b"},
        {"left": "port", "right": "left", "port": "right"},
        {"knee": "elbow"},
        {"hip": "l_hip", "knee": "l_knee", "toe": "l_toe", "wrist": "l_wrist"},
        {LEFT: LEFT + "  imu: {type: imu, topic: imu, hidden: true}\n"},
        {"gain: 2": "gain: 3", "max: 0.5": "max: 0.5, acceleration: 1", "_l}": "_l, timeout_s: 1}"},
    ],
    ids=str,
)
def test_a_renaming_loses_nothing_however_often_it_is_resumed(folder, changes):
    for _ in range(2):
        manifest, parts = start(folder, edited(changes))
        assert (manifest.ticks, parts) == (7, trained().parts)
    assert folder.robot_file.read_text() == edited(changes)
    assert robot_of(manifest.robot) == load_robot(folder.robot_file)


def test_a_reward_on_another_channel_is_a_new_reward(folder):
    assert start(folder, edited({"of: rear": "of: left"})).parts == {}


def test_a_brain_of_0_3_0_whose_sectors_were_not_turned_by_lidar_yaw_is_refused(tmp_path):
    zone = {"sensor": "scan", "radius_m": 0.1, "lidar_yaw": 1.57}
    folder = RunFolder(tmp_path)
    write_robot(tmp_path / "turned.yaml", safety={"stop_zone": zone})
    manifest = start(folder, text := (tmp_path / "turned.yaml").read_text()).manifest
    folder.save(Checkpoint(manifest, {}))
    start(folder, text)
    folder.save(Checkpoint(manifest.model_copy(update={"robot": {}}), {}))
    with pytest.raises(SapienceError, match="did not turn its sectors"):
        start(folder, text)


def test_a_remote_part_must_fit_too(tmp_path):
    (folder := RunFolder(tmp_path)).save_remote(trained())
    with pytest.raises(SapienceError, match=r"caller.brain does not fit: .*move it away"):
        start(folder, edited({"[x, y]": "[y, x]"}))


def test_a_gymnasium_task_of_the_same_sizes_does_not_take_a_robot_s_brain(folder):
    spaces = (gymnasium.spaces.Box(-1, 1, (size,)) for size in (7, 3))
    with pytest.raises(SapienceError, match="learned on a robot"):
        folder.keep_gym("Arm-v0", Brain.for_spaces(*spaces).manifest())


def test_a_robot_does_not_take_a_gymnasium_task_s_brain(tmp_path):
    manifest = Brain.for_spaces(*(gymnasium.spaces.Box(-1, 1, (size,)) for size in (7, 3))).manifest()
    with (folder := RunFolder(tmp_path)).claimed():
        folder.save(folder.keep_gym("Arm-v0", manifest))
    with pytest.raises(SapienceError, match=r"learned on a Gymnasium task.*pick another folder"):
        start(folder, ARM)


@pytest.mark.parametrize("name", shipped_robots())
def test_a_manifest_holds_the_whole_body(name):
    robot = load_robot(name)
    kept = robot_of(new_manifest(robot, 0).robot)
    assert (kept.sensors, kept.motors, kept.reward) == (robot.sensors, robot.motors, robot.reward)
