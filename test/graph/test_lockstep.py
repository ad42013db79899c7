import json
from signal import SIGCONT, SIGSTOP

import numpy as np
from graph.probe import Log, sapience, soon, until
from helpers import robot

from sapience_ros import Brain
from sapience_ros.brain.signals import Source
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import NODES, Options
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds.tasks import RobotTask


def in_graph(probe, name, folder, ticks, *, apart=False, meanwhile=lambda graph: None):
    commands = probe.commands(robot(name))
    options = Options(robot=name, out=str(folder.path), seed=5, armed=True, lockstep=True, ticks=ticks)
    together = [["senses", *options.regions()], ["reflex"], ["simulator"]]
    with Graph([[node] for node in NODES] if apart else together, options) as graph:
        meanwhile(graph)
        until(lambda: not graph.running())
    return np.array(commands[:ticks])


def in_process(brain, name, ticks):
    task, commands = RobotTask(brain, robot(name), 5), []
    for _ in range(ticks):
        task.tick()
        commands.append(task.simulation.reflex.command)
    return np.array(commands)


def assert_same_state(brain, other):
    for name, region in brain.regions.items():
        np.testing.assert_equal(region.state(), other.regions[name].state())


def test_the_graph_and_brain_give_identical_commands_and_checkpoints(probe, tmp_path):
    brain, folder = Brain(robot().shape(), seed=5), RunFolder(tmp_path)
    expected = in_process(brain, "arena", 500)
    assert len(np.unique(expected, axis=0)) > 200
    np.testing.assert_array_equal(in_graph(probe, "arena", folder, 500, apart=True), expected)
    assert_same_state(Brain.from_checkpoint(folder.latest()), brain)


def test_the_graph_carries_on_from_brain_s_checkpoint_and_takes_no_listener_for_its_own(probe, tmp_path):
    topics = robot("pendulum").subscriptions()
    heard, log = [probe.hear(topic, kind) for topic, kind in 2 * list(topics.items())], Log(probe)

    def let_the_listener_come_first(graph):
        senses = next(iter(graph.processes.values()))
        senses.send_signal(SIGSTOP)
        until(lambda: all(map(probe.count_publishers, topics)))
        until(lambda: any(report.status[0].name.endswith("simulator") for report in log.reports))
        assert not any(heard)
        senses.send_signal(SIGCONT)

    brain, folder = Brain(robot("pendulum").shape(), seed=5), RunFolder(tmp_path)
    in_process(brain, "pendulum", 150)
    assert brain.regions["serial_decision"].learner.courier.delivered.all()
    with folder.claimed():
        folder.save(brain.checkpoint())
    commands = in_graph(probe, "pendulum", folder, 120, meanwhile=let_the_listener_come_first)
    np.testing.assert_array_equal(commands, in_process(brain, "pendulum", 120))
    assert_same_state(Brain.from_checkpoint(folder.latest()), brain)


def test_the_graph_goes_on_when_an_answer_never_comes(probe, tmp_path):
    regions = ["belief_network", "serial_decision"]
    without = ",".join(name for name in Options().regions() if name not in regions)
    options = Options(
        robot="pendulum", out=str(tmp_path), armed=True, lockstep=True, lockstep_wait_s=0.5, without=without
    )
    executed = probe.signals(robot("pendulum"), "executed")
    with Graph([["senses", *regions], ["reflex", "simulator"]], options) as graph:
        until(lambda: executed, graph)
        for enabled, source in ((False, Source.STOP), (True, Source.DELIBERATE)):
            probe.set("serial_decision", "enabled", enabled)
            soon(executed, lambda command, source=source: command.source == source, graph, count=5)


def test_the_demo_leaves_a_checkpoint_a_report_and_baselines(tmp_path):
    output, _ = sapience("demo", "--ticks", 150, "--attempts", 2, "--json", cwd=tmp_path).communicate(
        timeout=200
    )
    figures = json.loads(output)
    assert Brain.load(tmp_path / figures["checkpoint"]).ticks == 150
    assert list(figures["evaluation"]) == ["brain", "random", "straight to the goal"]
    assert (tmp_path / figures["report"]).read_text().count("data:image/png") == 3


def test_gazebo_s_physics_and_lidar_go_through_the_graph(probe, tmp_path, gazebo):
    seen = probe.signals(robot(), "observation")
    options = Options(
        robot="arena", out=str(tmp_path), armed=True, lockstep=True, ticks=120, gazebo="headless"
    )
    with Graph([["senses", *options.regions()], ["reflex"], ["simulator"]], options) as graph:
        until(lambda: not graph.running())
    assert RunFolder(tmp_path).ticks() == 120
    assert not any(signal.fault for signal in seen)
    steps = [(signal.travelled, (signal.physical[0] + 1) * 0.011) for signal in seen if not signal.gap]
    driven, commanded = np.sum(steps, axis=0)
    assert 0.3 < 0.8 * commanded < driven < 1.2 * commanded
    assert np.ptp([signal.sensors[0] for signal in seen]) > 0.2
