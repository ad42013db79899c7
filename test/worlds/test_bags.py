import numpy as np
import pytest
from helpers import robot
from recorder import play_bag
from rosbags.rosbag2 import StoragePlugin

from benchmarks.teaching import record_bag, taught, teach_live
from sapience_ros import Brain, SapienceError
from sapience_ros.brain.signals import Source
from sapience_ros.worlds.bags import Bag, BagTask


def watch(path, body, namespace="/sapience"):
    brain, bag = Brain(body.shape()), Bag(path, body, namespace)
    task = BagTask(brain, bag)
    return brain, [task.tick() for _ in range(bag.ticks)]


@pytest.mark.long
def test_three_minutes_of_demonstration_are_enough_to_start_with():
    assert taught(teach_live, seed=0, runs=1)[0] >= 16


@pytest.mark.parametrize("storage", list(StoragePlugin), ids=lambda storage: storage.name)
def test_a_bag_gives_what_the_live_robot_gave(tmp_path, storage):
    live = record_bag(tmp_path / "bag", robot(), 300, 0, storage)
    brain, watched = watch(tmp_path / "bag", robot())
    assert brain.regions["serial_decision"].learner.replay.taught.sum() > 250
    assert sum(seen.outcome for seen, _ in watched) >= 1
    for (seen, done), (was_seen, was_done) in zip(watched, live, strict=False):
        assert seen.sensors == pytest.approx(was_seen.sensors)
        assert seen.reward == was_seen.reward
        assert done.levels == pytest.approx(was_done.physical * (done.source == Source.TELEOP), abs=1e-6)


def test_a_bag_with_no_commands_trains_the_world_model_only(tmp_path):
    record_bag(tmp_path / "bag", robot(), 200, 0, StoragePlugin.SQLITE3, commands=False)
    brain, _ = watch(tmp_path / "bag", robot())
    assert brain.regions["belief_network"].learner.replay.steps().size > 150
    assert brain.regions["sequential_memory"].matrix.any()
    assert not brain.regions["serial_decision"].learner.updates
    assert not brain.regions["parallel_decision"].habit.kept


def test_a_bad_bag_is_named(tmp_path):
    record_bag(tmp_path / "bag", robot(), 5, 0, StoragePlugin.MCAP)
    with pytest.raises(SapienceError, match=r"has no /robot1/(scan|odom|goal_pose|bumper); it has /bumper"):
        Bag(tmp_path / "bag", robot(), "/robot1")
    next((tmp_path / "bag").glob("*.mcap")).write_bytes(b"junk")
    with pytest.raises(SapienceError, match="cannot read the bag"):
        Bag(tmp_path / "bag", robot(), "/sapience")


def test_a_recorded_turtlebot3_bag_is_imitated_only_by_a_robot_that_needs_no_goal(recordings):
    path, burger = recordings / "turtlebot3_bag/walking_bag", robot("turtlebot3")
    figures = play_bag(path, burger)[1]
    assert (figures["used"] > 150, figures["imitated"]) == (True, 0)
    wanderer = robot("turtlebot3", sensors={"scan": burger.sensors["scan"].model_dump()}, reward={})
    _, ticks = watch(path, wanderer)
    assert np.mean([done.source == Source.TELEOP for _, done in ticks]) > 0.8
