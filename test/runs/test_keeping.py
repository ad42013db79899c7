import numpy as np
import pytest
from helpers import robot

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.runs.acting import acting_brain
from sapience_ros.runs.eras import note_reward
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.journal import ATTEMPTS, Journal
from sapience_ros.runs.pins import pin, restore
from sapience_ros.worlds.tasks import RobotTask

MANIFEST = new_manifest(robot("rrbot"), 0)


@pytest.fixture
def folder(tmp_path):
    with (folder := RunFolder(tmp_path / "run")).claimed():
        return folder


def live(folder, label, successes, reward=MANIFEST.reward, paid=1.0, attempts=20, **row):
    """Go on for some attempts, and save a brain that is only a label."""
    start, journal = folder.ticks(), Journal(folder.journal)
    note_reward(folder.journal, start, reward)
    for number in range(attempts):
        journal.append(
            ATTEMPTS, start + number + 1, {"outcome": int(number < successes), "reward": paid} | row
        )
    manifest = MANIFEST.model_copy(update={"ticks": start + attempts, "reward": reward})
    folder.save(Checkpoint(manifest, {"label": label.encode()}))


def label(folder, name):
    return folder.checkpoint(name).parts["label"].decode()


def test_the_best_outlives_the_rotation_and_goes_by_successes_and_then_return(folder):
    live(folder, "early", 4, attempts=4)
    assert "best" not in folder.named()
    for name, successes, paid in (
        ("a", 5, 9),
        ("b", 19, 1),
        ("c", 19, 2),
        ("d", 19, 1),
        ("e", 3, 9),
        ("f", 0, 0),
    ):
        live(folder, name, successes, paid=paid)
    live(folder, "driven by a person", 20, taught=3)
    assert [label(folder, name) for name in folder.named()] == ["e", "f", "driven by a person", "c"]
    assert str(folder.best.score()) == "over 20 attempts: 19 succeeded, mean return 2.0"


def test_under_a_new_reward_the_best_is_judged_afresh_on_new_attempts_alone(folder):
    live(folder, "old", 20)
    live(folder, "too soon", 0, "other", attempts=2)
    assert label(folder, "best") == "old"
    live(folder, "new", 1, "other", attempts=4)
    assert (label(folder, "best"), folder.best.score().successes) == ("new", 1)


def test_a_task_with_no_attempts_goes_by_its_reward_a_tick(folder):
    for part, paid in enumerate((1, 3, 2, 9)):
        for block in range(20):
            journal, tick = Journal(folder.journal), 2000 * part + 100 * (block + 1)
            journal.append("observation", tick, {"reward": paid, "outcome": 0})
            journal.append("executed", tick, {"deliberate": 0.5, "habit": 0, "teleop": 0.5 * (paid == 9)})
        folder.save(Checkpoint(MANIFEST.model_copy(update={"ticks": 2000 * (part + 1)}), {}))
    assert folder.checkpoint("best").manifest.ticks == 4000  # the last part was a person's


def test_going_back_loses_neither_the_newer_brain_nor_the_best(folder):
    live(folder, "poor", 2)
    pin(folder, "früh.1")
    for name in "abc":
        live(folder, name, 20)
    kept = restore(folder, "früh.1")
    assert (label(folder, "newest"), folder.ticks()) == ("poor", 81)
    for name in "def":
        live(folder, name, 1, attempts=2)  # the attempts before the return were another brain's
    assert label(folder, kept.stem) == label(folder, "best") == "c"
    restore(folder, kept.stem)
    assert label(folder, "newest") == "c"


def test_a_pin_is_never_replaced_and_a_running_brain_is_not_taken_back(folder):
    live(folder, "a", 1)
    pin(folder, "good")
    live(folder, "b", 1)
    with pytest.raises(SapienceError, match="exists"):
        pin(folder, "good")
    with folder.claimed(), pytest.raises(SapienceError, match="another run"):
        restore(folder, "good")
    with pytest.raises(SapienceError, match="it has 20, 40, best, good"):
        restore(folder, "../checkpoints/best")
    assert (label(folder, "good"), label(folder, "newest")) == ("a", "b")


@pytest.mark.parametrize(
    "name", ["../out", "a/b", "", ".hidden", "-x", "20", "best", "newest", "a\n", "a" * 61]
)
def test_a_pin_s_name_is_never_a_path_or_another_checkpoint_s(folder, name):
    live(folder, "a", 1)
    with pytest.raises(SapienceError, match="a pin's name"):
        pin(folder, name)
    assert not folder.pins.exists()


def test_a_brain_without_its_stored_steps_acts_as_the_whole_one_does():
    body = robot("reacher", brain={"effort": 0.2})
    task = RobotTask(Brain(body.shape(), body.brain), body, 0)
    for _ in range(300):
        task.tick()
    saved = task.brain.checkpoint()
    whole, acting = Brain.from_checkpoint(saved), acting_brain(saved)
    whole.learning, signals = False, []
    for brain in (whole, acting):
        task = RobotTask(brain, body, 1)
        signals.append([[*task.tick()[1].data, *brain.signals["choice"].data] for _ in range(150)])
    np.testing.assert_array_equal(*signals)
    assert len(np.unique(signals[0], axis=0)) > 100

    def numbers(brain):
        return sum(np.count_nonzero(a) for region in brain.regions.values() for a in region.state().values())

    assert numbers(whole) - numbers(acting) >= 300 * whole.sizes.inputs
