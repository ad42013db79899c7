import shutil

import numpy as np
import pytest
from helpers import document, write_robot

from sapience_ros import Brain, SapienceError
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.checkpoint.transplant import Transplant
from sapience_ros.brain.learning.replay import TERMINATES
from sapience_ros.cli import training
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.matching import Edit
from sapience_ros.worlds.tasks import RobotTask

SENSORS = document("pendulum")["sensors"]
PLAIN = {"type": "joint_state", "topic": "joint_states", "joints": ["pivot"], "hidden": True}


def write(path, terms, **sensors):
    reward = {"terms": terms, "time_limit_s": 2, "at_time_limit": "neither"}
    return write_robot(path, "pendulum", sensors=SENSORS | (sensors or {"plain": PLAIN}), reward=reward)


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    """A run of two sittings, and on each tick the hidden angle, the torque and what a person paid."""
    folder, ticks = RunFolder(tmp_path_factory.mktemp("run")), []
    name = write(folder.path / "robot.yaml", document("pendulum")["reward"]["terms"])
    body = load_robot(name)

    class Watched(RobotTask):
        def tick(self):
            self.senses.give(paid := float(len(ticks) % 7 == 0))
            ticks.append((self.simulation.world.angle, self.simulation.reflex.command[0], paid))
            return super().tick()

    for _ in range(2):
        with folder.claimed():
            folder.keep_robot(name, new := new_manifest(body, 0))
            training.train(folder, new, lambda brain: Watched(brain, body, 0), 70)
    return folder, np.array(ticks)


def replays(folder, name):
    brain = Brain.from_checkpoint(folder.resume(new_manifest(load_robot(name), 0)))
    return [brain.regions[region].learner.replay for region in ("belief_network", "serial_decision")]


def test_every_step_is_rescored_from_hidden_channels_commands_and_what_a_person_paid(lived, tmp_path):
    terms = {
        "back": {"of": "angle.pivot.position", "progress": True, "weight": 10},
        "effort": {"of": "norm(motors)**2", "weight": -1},
        "far": {"of": "abs(angle.pivot.position)", "above": 0.2, "weight": -5, "ends": "failure"},
    }
    folder, (angles, torques, paid) = lived[0], lived[1].T
    far = np.abs(angles[1:]) > 0.2
    expected = -10 * np.diff(angles) - torques[1:] ** 2 - 5 * far + paid[1:]
    before = replays(folder, folder.robot_file)
    for old, replay in zip(
        before, replays(folder, write(tmp_path / "new.yaml", terms, angle=PLAIN)), strict=True
    ):
        steps = replay.steps()
        assert steps.tolist() == old.steps().tolist()
        assert replay.rewards[steps] == pytest.approx(expected[steps], abs=1e-5)
        assert (replay.links[steps] == TERMINATES).tolist() == far[steps].tolist()
        assert replay.failed[steps].tolist() == far[steps].tolist()
        assert 0 < far[steps].sum() < len(steps) > 120


def test_failures_are_carried_over_to_a_body_with_another_sensor(lived, tmp_path):
    terms = {"far": {"of": "abs(angle.pivot.position)", "above": 0.2, "weight": -5, "ends": "failure"}}
    old, new = (
        load_robot(write(tmp_path / "new.yaml", terms, angle=PLAIN, **more))
        for more in ({}, {"extra": PLAIN | {"velocity": True}})
    )
    brain = Brain.from_checkpoint(lived[0].resume(new_manifest(old, 0)))
    moved = Transplant(brain, new_manifest(new, 0), Edit(old, new).origins()).run()
    replay = moved.regions["serial_decision"].learner.replay
    assert replay.failed.any()
    assert replay.failed.tolist() == (replay.links == TERMINATES).tolist()


def test_a_reward_on_a_sensor_that_was_not_there_drops_the_steps_and_is_refused_a_replay(lived, tmp_path):
    speed = PLAIN | {"velocity": True}
    name = write(tmp_path / "new.yaml", {"fast": {"of": "plain.pivot.velocity", "weight": 1}}, plain=speed)
    assert not len(replays(lived[0], name)[1].steps())
    files = {path: path.read_bytes() for path in (*lived[0].checkpoints(), lived[0].robot_file)}
    with pytest.raises(SapienceError, match="too few steps that this reward can be worked out for"):
        training.replay(lived[0], name, new_manifest(load_robot(name), 0), 10)
    assert files == {path: path.read_bytes() for path in (*lived[0].checkpoints(), lived[0].robot_file)}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_replay_alone_teaches_the_new_reward_and_keeps_the_brain_from_before(lived, tmp_path, sign):
    folder = RunFolder(shutil.copytree(lived[0].path, tmp_path / "run"))
    name = write(tmp_path / "new.yaml", {"lean": {"of": "plain.pivot.position", "weight": 30 * sign}})
    training.replay(folder, name, new_manifest(load_robot(name), 0), 200)
    assert [int(path.stem) for path in folder.checkpoints()] == [70, 140, 141]
    brain = Brain.from_checkpoint(folder.latest())
    brain.learning = False
    task = RobotTask(brain, folder.robot(), 0, fresh=True)
    assert np.mean([task.tick()[0].reward for _ in range(40)]) > 30 * 0.2
