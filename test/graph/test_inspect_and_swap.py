import contextlib
import math
import subprocess
import sys

from graph.probe import moving, soon, until
from helpers import ROOT, robot

from examples.scripted_driver import choose
from sapience_ros import Brain
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.parallel_decision import ParallelDecision
from sapience_ros.brain.region import Region
from sapience_ros.brain.signals import Choice, Lessons, Observation, Source
from sapience_ros.experiments.ablation import Unmodelled
from sapience_ros.nodes import wire
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import NODES, Options
from sapience_ros.runs.folder import RunFolder, new_manifest
from sapience_ros.runs.journal import read_journal
from sapience_ros.worlds.tasks import RobotTask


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


SCRIPT = ROOT / "examples/scripted_driver.py"


@contextlib.contextmanager
def stranger():
    with subprocess.Popen([sys.executable, SCRIPT]) as driver:
        try:
            yield
        finally:
            driver.terminate()


def test_a_stranger_takes_the_decision_maker_s_place_in_mid_run(probe, tmp_path):
    health, seen, choices = statuses(probe), *(probe.signals(robot(), t) for t in ("observation", "choice"))
    assert len(SCRIPT.read_text().splitlines()) < 40
    assert "sapience_ros" not in SCRIPT.read_text()
    with simulation(tmp_path), stranger():
        until(lambda: "two writers" in getattr(health.get("belief_network"), "message", ""))
        assert probe.set("serial_decision", "enabled", False).successful
        soon(choices, lambda choice: choice.value == 0, count=10)
        soon(seen, lambda signal: signal.source == Source.DELIBERATE)


class Scripted(Region):
    """The example's choices, by way of the wire format. With no deadline, no lesson is ever late."""

    def decide(self, observation, *_):
        answer = choose(wire.encode(observation, wire.Header(observation.tick)))
        return wire.decode(answer, Choice, self.sizes)[0]

    def learn(self, *_):
        return Lessons(self.sizes)


def test_the_stranger_abstains_until_its_sensors_are_heard():
    scripted = Scripted(Brain(robot().shape()).anatomy)
    for reading, active in ((math.nan, False), (1.0, True)):
        observation = Observation(scripted.sizes, sensors=reading, tick=0)
        assert scripted.decide(observation).active == active


def test_the_cerebellum_learns_from_a_stranger_and_then_drives_alone(probe, tmp_path):
    folder, brain = (
        RunFolder(tmp_path / "run"),
        Brain.from_checkpoint(Checkpoint(new_manifest(robot(), 0), {})),
    )
    brain.leave_out("serial_decision")
    brain.regions["serial_decision"] = Scripted(brain.anatomy)
    brain.regions["belief_network"] = Unmodelled(brain.anatomy)  # nothing here would use its model
    task = RobotTask(brain, robot(), 0)
    habitual = [task.tick()[1].source == Source.HABIT for _ in range(3000)]
    assert sum(habitual[:100]) == 0 < 300 < sum(habitual[-1000:])
    del brain.regions["serial_decision"]
    with folder.claimed():
        folder.save(brain.checkpoint())

    def sure_from_the_start(seed):
        """So few lessons leave places where it is unsure, and there it stops."""
        brain = Brain.from_checkpoint(folder.latest())
        brain.leave_out("serial_decision")
        task = RobotTask(brain, robot(), seed)
        return all(task.tick()[1].source == Source.HABIT for _ in range(30))

    seed = next(filter(sure_from_the_start, range(30)))
    with simulation(tmp_path, lockstep=True, without="serial_decision", seed=seed, ticks=100) as graph:
        until(lambda: not graph.running())
    assert read_journal(folder.journal, "executed")[0]["habit"] > 0.25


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
