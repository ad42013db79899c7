"""Two folders stand for two disks. `benchmarks.network` has the link between real network namespaces."""

import shutil

from graph.probe import moving, soon, stopped, until
from helpers import robot

from sapience_ros import Brain
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder


def test_a_remote_region_joins_late_and_saves_on_its_own_disk(probe, tmp_path):
    probe.stand_still(robot())
    commands = probe.commands(robot())
    on_robot, away = RunFolder(tmp_path / "robot"), RunFolder(tmp_path / "workstation")
    here, there = (
        Options(robot="arena", out=str(folder.path), armed=True, remote="serial_decision", checkpoint_s=1)
        for folder in (on_robot, away)
    )
    with Graph([["senses", *here.local_regions()], ["reflex"]], here):
        soon(commands, stopped, count=3)
        with Graph([["serial_decision"]], there):
            soon(commands, moving, count=5)
            until(lambda: list(away.remote.glob("*.brain")))
        soon(commands, stopped, count=3)
    assert "serial_decision" not in on_robot.latest().parts
    shutil.copytree(away.remote, on_robot.remote)
    assert Brain.from_checkpoint(on_robot.latest()).regions["serial_decision"].learner.replay.steps().size > 0
