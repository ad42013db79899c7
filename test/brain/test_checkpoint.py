import json
import zipfile

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, robot, small_brain

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.checkpoint import format as checkpoint
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds.tasks import GymTask, RobotTask


def states(brain):
    return {
        (name, key): value for name, region in brain.regions.items() for key, value in region.state().items()
    }


@pytest.mark.parametrize("name", ["arena", "Pendulum-v1", "CartPole-v1"])
def test_save_load_and_continue_equals_never_stopping(name, tmp_path):
    def run(stops):
        if name == "arena":
            task = RobotTask(Brain(robot().shape(), seed=3), robot(), 3)
        else:
            env = gymnasium.make(name)
            task = GymTask(Brain.for_spaces(env.observation_space, env.action_space, seed=3), env, 3)
        commands = []
        for tick in range(400):
            if tick in stops:
                task.brain.save(tmp_path / "brain")
                task.brain = Brain.load(tmp_path / "brain")
            commands.append(task.tick()[1].data)
        return commands, states(task.brain)

    np.testing.assert_equal(run({0, 1, 103, 201, 333}), run(set()))


KEPT = "kernels.", "scales.", "layer.", "goals.", "whereabouts.", "matrix", "slots"


def opened_whole(name, version):
    path = ROOT / f"test/brain/{name}.brain"
    brain, saved = Brain.load(path), checkpoint.read_checkpoint(path)
    assert saved.manifest.format == version
    for name in saved.parts.keys() & brain.regions.keys():
        state = brain.regions[name].state()
        for key, array in saved.arrays(name).items():
            if key.startswith(KEPT) or (version == checkpoint.FORMATS[-1] and not key.startswith("signal.")):
                np.testing.assert_array_equal(state[key], array)
    if "recollection.inputs" in (old := saved.arrays("belief_network")):
        inputs = old["recollection.inputs"][old["recollection.ticks"].argsort()]
        for name in ("belief_network", "serial_decision"):
            replay = brain.regions[name].learner.replay
            np.testing.assert_array_equal(replay.states[: replay.stored, : brain.sizes.inputs], inputs)
    brain.learning = False
    return brain


def test_a_format_2_brain_that_needed_its_trends_keeps_its_tree_and_its_steps():
    assert opened_whole("format-2-trends", 2).regions["serial_decision"].learner.updates


@pytest.mark.parametrize("version", checkpoint.FORMATS)
def test_each_format_opens_whole_and_acts_as_it_did(version):
    brain, pushes = opened_whole(f"format-{version}", version), []
    for place in (-0.8, -0.4, 0.4, 0.8):  # it was trained to push a point on a line toward 0
        brain.interrupt()
        pushes.append(np.sign(brain.step([place])[0]))
    assert pushes == [1, 1, -1, -1]


def test_a_run_imports_an_older_brain_once_and_never_drops_the_original(tmp_path):
    folder, old = RunFolder(tmp_path), (ROOT / "test/brain/format-3.brain").read_bytes()
    with folder.claimed():
        (original := tmp_path / "checkpoints/000000001500.brain").write_bytes(old)
        brain = Brain.from_checkpoint(folder.latest())
        assert [checkpoint.format_of(path) for path in folder.checkpoints()] == [3, 4]
        for _ in range(5):
            brain.step([0])
            folder.save(brain.checkpoint())
    assert original.read_bytes() == old
    assert len(folder.checkpoints()) == 4


def test_a_region_that_was_left_out_keeps_what_it_had_learned(tmp_path):
    brain = small_brain()
    for tick in range(30):
        brain.step([tick, -tick], tick)
    learned = brain.regions["serial_decision"].state()
    brain.leave_out("serial_decision")
    brain.step([0, 0])
    brain.save(tmp_path / "brain")
    np.testing.assert_equal(Brain.load(tmp_path / "brain").regions["serial_decision"].state(), learned)


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 0xFF
    path.write_bytes(data)


def pickled(members):
    members["working_memory.npz"] = checkpoint.pack({"slots": np.array([print], object)})


DAMAGE = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "damaged": flip_a_byte,
    "not a checkpoint": lambda path: path.write_text("hello"),
    "No such file": lambda path: path.unlink(),
    "partial.*serial_decision": lambda path: rewrite(
        path, lambda members: members.pop("serial_decision.npz")
    ),
    "format 5": lambda path: rewrite(
        path, lambda members: members.update({"manifest.json": json.dumps({"format": 5})})
    ),
    "does not fit": lambda path: rewrite(
        path,
        lambda members: members.update({"working_memory.npz": members["sequential_memory.npz"]}),
    ),
    "plain arrays": lambda path: rewrite(path, pickled),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_checkpoint_is_refused_with_the_cause(cause, tmp_path):
    small_brain().save(path := tmp_path / "brain")
    DAMAGE[cause](path)
    with pytest.raises(SapienceError, match=cause):
        Brain.load(path)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    brain = small_brain()
    brain.save(path := tmp_path / "brain")
    brain.step([0, 0])
    monkeypatch.setattr(checkpoint.os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        brain.save(path)
    assert Brain.load(path).ticks == 0
    assert list(tmp_path.iterdir()) == [path]
