"""A trained brain in a body with other sensors or joints."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pytest

from sapience_ros import Brain, SapienceError
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain import rehearsal
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.cli.training import replay
from sapience_ros.runs.folder import RunFolder, new_manifest

FILE = """\
sensors:
  tip: {{type: fields, topic: point, message: geometry_msgs/msg/Point, paths: [{}]}}
  {}
motors: {{type: joints, topic: commands, command: velocity, joints: {{{}}}}}
brain: {{effort: 0}}
"""
IMU = "imu: {type: imu, topic: imu}"
PLACES = np.random.default_rng(1).uniform(-0.8, 0.8, (20, 2))


def begin(folder, paths="x, y", more="", joints="ab"):
    (path := folder.path / "robot.yaml").write_text(
        FILE.format(paths, more, ", ".join(f"{joint}: {{min: -1, max: 1}}" for joint in joints))
    )
    with folder.claimed():
        return Brain.from_checkpoint(folder.keep_robot(str(path), new_manifest(load_robot(path), 0)))


@functools.cache
def trained():
    """Each motor moves one coordinate, and it pays to be near (0.3, -0.3)."""
    with tempfile.TemporaryDirectory() as path:
        brain, random = begin(RunFolder(Path(path))), np.random.default_rng(0)
    for _ in range(10):
        levels = brain.step(place := random.uniform(-1, 1, 2))
        for tick in range(20):
            place = (place + 0.1 * levels).clip(-1, 1)
            levels = brain.step(place, -np.square(place - [0.3, -0.3]).sum(), truncated=tick == 19)
    for _ in range(200):
        brain.rehearse()
    brain.step([0.5, 0.25])
    brain.record_goal("dock")
    return brain.checkpoint()


def policy(brain, inputs):
    brain.learning = False
    return np.array([(brain.interrupt(), brain.step(each))[1] for each in inputs])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(rehearsal, "FEWEST_UPDATES", 100)
    begin(folder := RunFolder(tmp_path))
    folder.save(trained())
    return folder


def test_a_new_order_and_a_new_channel_and_joint_change_no_command(folder, capsys):
    before = policy(Brain.from_checkpoint(trained()), PLACES)
    assert (before * ([0.3, -0.3] - PLACES) > 0).mean() > 0.8
    brain = begin(folder, paths="y, z, x", joints="bca")
    after = policy(brain, [[y, 7 * x, x] for x, y in PLACES])
    assert after == pytest.approx(np.column_stack([before[:, 1], np.zeros(20), before[:, 0]]), abs=1e-5)
    assert brain.stored_steps() == 200
    assert brain.regions["behavior_memory"].named("dock") == pytest.approx([0.25, np.nan, 0.5], nan_ok=True)
    assert brain.predict([0, 0, 0], [1, 0, -1])[[0, 2]] == pytest.approx([0.1, -0.1], abs=0.03)

    ticks = trained().manifest.ticks
    assert (
        "added inputs: tip.z; reordered inputs; added motors: c; reordered motors" in capsys.readouterr().err
    )
    assert folder.checkpoint(f"before-edit-{ticks}").parts == trained().parts
    assert begin(folder, paths="y, z, x", joints="bca").ticks == ticks + 1
    assert not capsys.readouterr().err


def test_the_skill_survives_wider_networks_and_goes_on_learning(folder):
    before, brain = policy(old := Brain.from_checkpoint(trained()), PLACES), begin(folder, more=IMU)
    assert brain.anatomy.hidden > old.anatomy.hidden
    inputs = np.column_stack([PLACES, np.random.default_rng(0).normal(size=(20, 6))])
    assert np.abs(policy(brain, inputs) - before).mean() < 0.15
    brain.learning = True
    for each in inputs:
        brain.step(each), brain.rehearse()
    assert np.abs(policy(brain, inputs) - before).mean() < 0.3


def test_a_replay_that_is_refused_carries_nothing_over(tmp_path):
    folder = RunFolder(tmp_path)
    folder.save(begin(folder).checkpoint())
    (path := tmp_path / "edited.yaml").write_text(folder.robot_file.read_text().replace("x, y", "y, x"))
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(SapienceError, match="too few steps"):
        replay(folder, str(path), new_manifest(load_robot(path), 0), 1)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


def test_a_workstation_s_part_is_carried_over_with_the_rest(tmp_path):
    manifest, parts = begin(folder := RunFolder(tmp_path)).checkpoint()
    folder.save_remote(Checkpoint(manifest, {"serial_decision": parts.pop("serial_decision")}))
    folder.save(Checkpoint(manifest, parts))
    assert begin(folder, paths="y, x").ticks == begin(folder, paths="y, x").ticks == 1
    assert "serial_decision" in folder.checkpoint("before-edit-0").parts


def test_what_is_left_still_works_when_a_channel_and_a_joint_are_dropped(folder):
    levels = policy(begin(folder, paths="y", joints="b"), [[-0.8], [0.4]])
    assert levels[0] > 0.3 > -0.3 > levels[1]
