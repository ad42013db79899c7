import contextlib
import subprocess
import sys

import numpy as np
from graph.probe import moving, soon, until
from helpers import ROOT, robot, write_robot

from sapience_ros import Brain
from sapience_ros.brain.parallel_decision import ParallelDecision
from sapience_ros.brain.signals import Source
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import NODES, Options
from sapience_ros.runs.folder import RunFolder


def simulation(tmp_path, name="arena", **options):
    options = Options(robot=name, out=str(tmp_path / "run"), armed=True, **options)
    return Graph([["senses", *options.regions()], ["reflex"], ["simulator"]], options)


def statuses(probe):
    newest = {}
    probe.hear(
        "/diagnostics",
        "diagnostic_msgs/msg/DiagnosticArray",
        lambda message: newest.update({status.name.split("/")[-1]: status for status in message.status}),
    )
    return newest


def test_diagnostics_the_picture_and_live_settings(probe, tmp_path):
    health, choices = statuses(probe), probe.signals(robot(), "choice")
    with simulation(tmp_path):
        until(lambda: len(health) == len(NODES) and len(health["serial_decision"].values) > 5)
        figures = {pair.key: float(pair.value) for pair in health["serial_decision"].values}
        assert min(figures[key] for key in ("rate (Hz)", "step time (ms)", "age of belief (ms)")) > 0
        assert "missed deadlines" in figures

        frame = until(probe.hear("/sapience/view", "sensor_msgs/msg/Image").copy)[0]
        assert len(frame.data) == frame.height * frame.step > 0

        assert "less than or equal to 10" in probe.set("serial_decision", "period_s", 70.0).reason
        assert not probe.set("working_memory", "cells", 3).successful
        soon(choices, lambda choice: (choice.levels != choice.greedy_levels).any())
        assert probe.set("serial_decision", "exploration", 0.0).successful
        soon(choices, lambda choice: (choice.levels == choice.greedy_levels).all(), count=10)


def agreement(habits, choices):
    taught = {choice.tick: choice.levels[1] for choice in choices[-300:]}
    pairs = [(habit.levels[1], taught[habit.tick]) for habit in habits[-400:] if habit.tick in taught]
    return np.corrcoef(np.transpose(pairs))[0, 1]


@contextlib.contextmanager
def teaching(script):
    with subprocess.Popen([sys.executable, script]) as driver:
        try:
            yield
        finally:
            driver.terminate()


def test_the_cerebellum_learns_from_a_stranger_and_then_drives_alone(probe, tmp_path):
    name = write_robot(tmp_path / "robot.yaml", rate_hz=15)
    body, health = robot(rate_hz=15), statuses(probe)
    seen, habits, choices = (probe.signals(body, topic) for topic in ("observation", "habit", "choice"))
    script = ROOT / "examples/scripted_driver.py"
    assert len(script.read_text().splitlines()) < 40
    assert "sapience_ros" not in script.read_text()
    with simulation(tmp_path, name):
        soon(seen, lambda signal: signal.source == Source.DELIBERATE)
        with teaching(script):
            until(lambda: "two writers" in getattr(health.get("belief_network"), "message", ""))
            assert probe.set("serial_decision", "enabled", False).successful
            soon(choices, lambda choice: choice.value == 0, count=20)
            swapped = len(seen)  # a tick that a busy machine is late for is a stop, and no lesson
            until(lambda: sum(signal.chosen for signal in seen[swapped:]) > 400)
            until(lambda: agreement(habits, choices) > 0.4)  # a busy machine also drops updates

        def alone():
            return [signal.source for signal in seen if signal.tick > choices[-1].tick + 5]

        def drives_alone():
            """Where the habit is unsure it stops, and the teacher comes back for a while."""
            until(lambda: alone().count(Source.HABIT) > 25 or alone()[-5:] == [Source.STOP] * 5)
            if alone().count(Source.HABIT) > 25:
                return True
            with teaching(script):
                soon(seen, lambda signal: signal.source == Source.HABIT, count=10)
            return False

        until(drives_alone)


class Spinner(ParallelDecision):
    def act(self, *inputs):
        bid = super().act(*inputs)
        bid.active, bid.levels = True, [-1, 1]
        return bid


def test_a_class_replaces_a_region_and_ours_keeps_its_learning(probe, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "test"), prepend=":")
    folder, commands = RunFolder(tmp_path / "run"), probe.commands(robot())
    with folder.claimed():
        folder.save(before := Brain(robot().shape()).checkpoint())
    with simulation(tmp_path, replace="parallel_decision=graph.test_inspect_and_swap:Spinner"):
        soon(commands, moving)
        soon(commands, lambda command: command.tolist() == [0, 1.5], count=5)
    parts = Brain.from_checkpoint(folder.latest()).checkpoint().parts
    assert folder.latest().parts["parallel_decision"] == before.parts["parallel_decision"]
    assert "parallel_decision@graph.test_inspect_and_swap.Spinner" in parts
