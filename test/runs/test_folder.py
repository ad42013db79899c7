import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import robot

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.signals import Observation, Sizes
from sapience_ros.runs import assembly
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.journal import ATTEMPTS, Journal, read_journal

SMALL = {"belief_network": {"capacity": 0.1}}


@pytest.fixture
def folder(tmp_path):
    folder, body = RunFolder(tmp_path), robot("rrbot", brain=SMALL)
    brain = Brain(body.shape(), body.brain)
    with folder.claimed():
        for tick in range(5):
            brain.step([tick, 0])
            folder.save(brain.checkpoint())
    return folder


def resume(folder, name="rrbot", brain=SMALL):
    return folder.resume(new_manifest(robot(name, brain=brain), 9))


def test_the_last_three_are_kept_and_the_newest_resumes_under_new_settings(folder):
    assert [int(path.stem) for path in folder.checkpoints()] == [3, 4, 5]
    manifest = resume(folder, brain={**SMALL, "serial_decision": {"horizon_s": 0.3}}).manifest
    assert (manifest.ticks, manifest.seed, manifest.settings.serial_decision.horizon_s) == (
        5,
        0,
        0.3,
    )


def test_a_mismatched_or_damaged_checkpoint_is_refused(folder):
    with pytest.raises(SapienceError, match="other sensors"):
        resume(folder, "arena")
    with pytest.raises(SapienceError, match="other sizes"):
        resume(folder, brain={**SMALL, "working_memory": {"cells": 3}})
    folder.checkpoints()[-1].write_bytes(b"PK")
    with pytest.raises(SapienceError, match=r"cut short.*go back to 000000000004"):
        resume(folder)


def test_two_runs_cannot_share_a_folder(folder):
    with (
        folder.claimed(),
        pytest.raises(SapienceError, match="another run"),
        RunFolder(folder.path).claimed(),
    ):
        pass


def test_an_absent_region_keeps_its_last_state_but_a_missing_part_saves_nothing(folder, monkeypatch):
    old = folder.latest()
    manifest = old.manifest.model_copy(update={"ticks": 9})
    assembly.leave_part(folder, "working_memory", 8, {"slots": [1]})
    monkeypatch.setattr(assembly, "PATIENCE_S", 0)
    with pytest.raises(TimeoutError, match="serial_decision"):
        assembly.assemble(folder, manifest, ["working_memory", "serial_decision"], {})
    assert folder.ticks() == 5
    assembly.leave_part(folder, "working_memory", 8, {"slots": [1]})
    assembly.assemble(folder, manifest, ["working_memory"], {})
    assert folder.latest().arrays("working_memory")["slots"] == [1]
    assert folder.latest().parts["serial_decision"] == old.parts["serial_decision"]


def test_the_journal_survives_a_crash_and_a_return_to_a_checkpoint(tmp_path):
    def end_attempts(*ticks):
        journal = Journal(tmp_path)
        for tick in ticks:
            observation = Observation(Sizes(1, 1), reward=tick, truncated=True)
            observation.tick = tick
            journal.note("observation", observation)

    end_attempts(10, 20, 30)
    with (tmp_path / "attempts.jsonl").open("a") as file:
        file.write('\n{"tick": 4')
    end_attempts(15, 25)
    assert [row["reward"] for row in read_journal(tmp_path, ATTEMPTS)] == [10, 15, 25]


def test_a_slow_disk_does_not_hold_up_the_threaded_journal(tmp_path):
    os.mkfifo(path := tmp_path / "attempts.jsonl")  # opening it to write waits for a reader
    with ThreadPoolExecutor(1) as writer, ThreadPoolExecutor(1) as ticker:
        journal = Journal(tmp_path, writer)
        ticks = ticker.submit(lambda: [journal.append(ATTEMPTS, tick, {}) for tick in (1, 2, 3)])
        try:
            ticks.result(timeout=60)  # only a journal that waits for the disk can take so long
        finally:
            disk = os.open(path, os.O_RDWR)
    assert os.read(disk, 100).split(b"\n")[1:] == [b'{"tick": %d}' % tick for tick in (1, 2, 3)]
    os.close(disk)


def test_either_kind_of_run_finds_the_emergency_stop_that_the_other_latched(folder):
    frozen = RunFolder(folder.path, frozen=True)
    assert folder.path not in frozen.emergency_stop.parents
    for latcher, other in ((frozen, folder), (folder, frozen)):
        with latcher.claimed():
            latcher.emergency_stop.touch()
        other.emergency_stop.unlink()
        assert not latcher.emergency_stop.exists()


def test_a_changed_reward_drops_the_replay_and_keeps_the_rest(tmp_path):
    def paying(weight, name="near"):
        reward = {"terms": {name: {"of": "joints.joint1.position", "weight": weight}}}
        return new_manifest(robot("rrbot", brain=SMALL, reward=reward), 0)

    folder = RunFolder(tmp_path)
    with folder.claimed():
        brain = Brain.from_checkpoint(folder.resume(paying(1)))
        for tick in range(30):
            brain.step([tick, 0], tick)
        folder.save(brain.checkpoint())
    renamed, changed = (folder.resume(new).arrays("serial_decision") for new in (paying(1, "a"), paying(-1)))
    assert (renamed["learner.replay.stored"], changed["learner.replay.stored"]) == (30, 0)
    assert changed["learner.actor.network.weights"].any()
    assert (changed["learner.actor.network.weights"] == renamed["learner.actor.network.weights"]).all()
