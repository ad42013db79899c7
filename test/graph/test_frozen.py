import ctypes
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graph.probe import PATIENCE_S, moving, sapience, soon, until
from helpers import robot
from std_srvs.srv import SetBool, Trigger

from benchmarks.fault_rig import CAP_DAC_OVERRIDE, PR_CAPBSET_DROP
from benchmarks.verdicts import Fault, train_with
from sapience_ros import Brain
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.pins import pin
from sapience_ros.worlds.tasks import RobotTask

REACHER = robot("reacher")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run with a pin, which has since learned on."""
    folder = RunFolder(tmp_path_factory.mktemp("trained"))
    fault = Fault("reacher", {"brain": {"effort": 0.3}, "reward.time_limit_s": 0.5})
    train_with(fault, folder, 250)
    pin(folder, "good")
    train_with(fault, folder, 30)
    return folder


@pytest.fixture
def folder(trained, tmp_path):
    return RunFolder(shutil.copytree(trained.path, tmp_path / "run"))


def files(folder):
    paths = [folder.path, *folder.path.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def run_frozen(folder, commands):
    """Return the commands of a run. It needs a thread of its own, whose children obey chmod even as root."""
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)
    assert subprocess.run(["touch", folder.path / "x"], capture_output=True).returncode
    options = Options(
        robot=str(folder.robot_file), out=str(folder.path), frozen=True, checkpoint="good",
        armed=True, lockstep=True, ticks=101,  # the last command races with the parting stop
    )  # fmt: skip
    start = len(commands)
    with Graph([["senses"], ["reflex", "simulator"]], options) as graph:
        until(lambda: not graph.running())
    return np.array(commands[start : start + 100])


def test_a_pinned_brain_gives_the_same_commands_twice_from_a_read_only_folder(probe, folder):
    for path in files(folder):
        path.chmod(0o555)
    before, commands = files(folder), probe.commands(REACHER)
    with ThreadPoolExecutor(1) as thread:
        runs = [thread.submit(run_frozen, folder, commands).result() for _ in range(2)]
    assert files(folder) == before
    np.testing.assert_array_equal(*runs)
    assert len(np.unique(runs[0], axis=0)) > 50

    def expected(name):
        brain = Brain.from_checkpoint(folder.checkpoint(name))
        brain.ticks, brain.learning = folder.ticks(), False  # the simulator draws its attempts by that
        task = RobotTask(brain, folder.robot(), 0)
        return np.array([task.tick() and task.simulation.reflex.command.copy() for _ in range(100)])

    np.testing.assert_array_equal(runs[0], expected("good"))
    assert not np.array_equal(runs[0], expected("newest"))


def test_a_live_evaluation_waits_to_be_armed_cannot_learn_and_gives_an_interval(probe, folder):
    probe.stand_still(REACHER)
    before, commands, seen = files(folder), probe.commands(REACHER), probe.signals(REACHER, "observation")
    with sapience("eval", folder.path, "--live", "--attempts", 3, "--json") as process:
        try:
            soon(seen, lambda signal: not signal.armed, count=8)  # longer than an attempt
            assert not any(map(moving, commands))
            probe.call("/sapience/unfreeze", Trigger, succeeds=False)
            probe.call("/sapience/arm", SetBool, data=True)
            output, _ = process.communicate(timeout=PATIENCE_S)
        finally:
            process.terminate()
    figures = json.loads(output)["brain"]
    assert (figures["attempts"], figures["succeeded"], figures["interval"]) == (3, 0, [0, 0.562])
    assert any(map(moving, commands))
    assert not moving(commands[-1])
    assert not any(signal.learning for signal in seen)
    assert files(folder) == before
    assert "0 of 3 succeeded" in RunFolder(folder.path, frozen=True).report.read_text("utf-8")


def test_a_freeze_survives_a_restart_until_it_is_lifted(probe, folder):
    probe.stand_still(REACHER)
    seen = probe.signals(REACHER, "observation")
    regions = ",".join(Options().regions())  # the switch is in senses, and they would only slow the start
    options = Options(robot=str(folder.robot_file), out=str(folder.path), armed=True, without=regions)
    with Graph([["senses"], ["reflex"]], options) as graph:
        soon(seen, lambda signal: signal.learning, graph)
        probe.call("/sapience/freeze", Trigger)
        soon(seen, lambda signal: not signal.learning, graph)
    start = len(seen)
    with Graph([["senses"], ["reflex"]], options) as graph:
        soon(seen, lambda signal: signal.armed, graph, count=3)
        assert not any(signal.learning for signal in seen[start:])
        probe.call("/sapience/unfreeze", Trigger)
        soon(seen, lambda signal: signal.learning, graph)
    assert not folder.freeze.exists()
