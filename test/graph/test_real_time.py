"""The graph in real time. `benchmarks.faults` times its stops by the wall clock."""

import contextlib
import math
import os
import resource
import signal
import time
from pathlib import Path
from types import SimpleNamespace as Record

import numpy as np
import pytest
from graph.probe import Log, Probe, moving, sapience, seconds, soon, stopped, until
from helpers import document, header, robot, write_robot
from std_srvs.srv import SetBool, Trigger

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.signals import Source
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.messages import fill, message_class
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds.simulation import build_world

ARENA = robot()


def start(tmp_path, name="arena", namespace="/sapience", sim_time=False, **options):
    options = Options(robot=name, out=str(tmp_path / "run"), **options)
    return Graph([["senses", *options.regions()], ["reflex"]], options, namespace, sim_time=sim_time)


@pytest.mark.usefixtures("probe")
def test_a_node_that_keeps_dying_young_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("sapience_ros.nodes.graph.STARTED_S", math.inf)
    lives = set()

    def kill_and_go_on():
        (process,) = graph.processes.values()
        lives.add(process.pid)
        process.kill()
        return not graph.running()

    options = Options(robot="arena", out=str(tmp_path / "run"))
    with Graph([["reflex"]], options) as graph, pytest.raises(SapienceError, match="because reflex did"):
        until(kill_and_go_on)
    assert len(lives) == 5


def test_arming_teleop_buttons_and_services(probe, tmp_path, capfd):
    probe.stand_still(ARENA, "/robot1", hz=5)
    log, others = Log(probe), probe.commands(ARENA)
    seen, executed = (probe.signals(ARENA, topic, "/robot1") for topic in ("observation", "executed"))
    name = write_robot(tmp_path / "robot.yaml", reward={"topic": "score", "joystick": {}, "button_reward": 5})
    with start(tmp_path, name, "/robot1"):
        log.names("senses", "nobody listens on /robot1/cmd_vel")
        log.names("reflex", "disarmed, since it starts so")
        commands = probe.commands(ARENA, "/robot1")
        soon(executed, lambda signal: signal.source == Source.STOP, count=10)
        assert commands == []
        probe.call("/robot1/arm", SetBool, data=True)
        soon(commands, moving)

        soon(seen, lambda signal: not signal.gap, count=10)
        probe.repeat("/robot1/joy", "sensor_msgs/msg/Joy", lambda: Record(buttons=[0, 1]))
        until(lambda: any(signal.reward for signal in seen))
        soon(seen, lambda signal: True, count=5)
        assert sum(signal.reward for signal in seen) == -5  # held down, it counts once
        score = probe.repeat("/robot1/score", "std_msgs/msg/Float32", lambda: Record(data=0.5))
        soon(seen, lambda signal: signal.reward >= 0.5)
        score.cancel()

        probe.repeat("/robot1/teleop", "geometry_msgs/msg/Twist", lambda: Record(linear=Record(x=9.0)))
        soon(commands, lambda command: command.tolist() == [0.22, 0], count=3)
        soon(seen, lambda signal: signal.source == Source.TELEOP)
        button = probe.repeat("/robot1/bad", "std_msgs/msg/Empty", Record)
        soon(seen, lambda signal: signal.reward <= -1)
        button.cancel()

        probe.call("/robot1/freeze", Trigger)
        log.names("senses", "frozen: nothing is learned", time.time())
        soon(seen, lambda signal: not signal.learning)
        probe.call("/robot1/unfreeze", Trigger)
        soon(seen, lambda signal: signal.learning)
        probe.call("/robot1/save", Trigger)
        assert Brain.load(until(RunFolder(tmp_path / "run").checkpoints)[0]).ticks > 20
        probe.call("/robot1/arm", SetBool, data=False)
        soon(executed, lambda signal: signal.source == Source.STOP, count=5)
        assert stopped(commands[-1])
    assert others == []


def test_a_full_disk_keeps_the_last_checkpoint_and_the_robot_running(probe, tmp_path, capfd):
    probe.stand_still(ARENA)
    commands, folder, log = probe.commands(ARENA), RunFolder(tmp_path / "run"), Log(probe)
    with start(tmp_path, armed=True, checkpoint_s=1) as graph:
        until(folder.checkpoints)
        brain = next(iter(graph.processes.values()))
        resource.prlimit(brain.pid, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        log.names("senses", "the last checkpoint stays")
        ticks = folder.latest().manifest.ticks
        soon(commands, moving, count=3)
        resource.prlimit(brain.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: folder.ticks() > ticks)


def test_a_stranger_with_no_header_can_stand_in_for_a_region(probe, tmp_path, capfd):
    probe.stand_still(ARENA)
    commands, log = probe.commands(ARENA), Log(probe)
    with start(tmp_path, armed=True, without="serial_decision"):
        soon(commands, stopped, count=5)
        log.names("reflex", "nothing comes from serial_decision")
        probe.send("/sapience/choice", [1.0, 0, 0, 0, 1, -1, 0, 1, -1, 0])
        soon(commands, lambda command: np.allclose(command, [0.22, -1.5], atol=0.01), count=3)


def test_on_simulated_time_a_silent_sensor_stops_the_robot_within_its_timeout(probe, tmp_path, capfd):
    name = write_robot(tmp_path / "robot.yaml", motors=document()["motors"] | {"stamped": True})
    clock, log = Record(now_s=1000.0, running=True, ahead_s=0, scans_until_s=math.inf), Log(probe)
    ticks, executed = probe.headers("executed", ARENA), probe.signals(ARENA, "executed")
    seen, readings = probe.signals(ARENA, "observation"), build_world(ARENA, 0).readings()
    kinds = {topic: message_class(kind) for topic, kind in ARENA.subscriptions().items()}
    outlets = {topic: probe.create_publisher(kind, f"/{topic}", 1) for topic, kind in kinds.items()}

    def step():
        clock.now_s += 0.025 * clock.running
        stamp = header(clock.now_s).stamp
        for topic, outlet in outlets.items():
            if clock.running and (topic != "scan" or clock.now_s <= clock.scans_until_s):
                if hasattr(message := fill(kinds[topic](), readings[topic]), "header"):
                    fill(message.header.stamp, header(clock.now_s + clock.ahead_s).stamp)
                outlet.publish(message)
        return Record(clock=stamp)

    probe.repeat("/clock", "rosgraph_msgs/msg/Clock", step, hz=40)
    sent = probe.hear(
        "/cmd_vel",
        "geometry_msgs/msg/TwistStamped",
        lambda message: (seconds(message.header.stamp), moving(ARENA.motors.decode(message))),
    )
    options = Options(robot=name, out=str(tmp_path / "run"), armed=True)
    with Graph([["senses"], ["reflex"], options.regions()], options, sim_time=True) as graph:
        soon(sent, lambda command: command[1] and 1000 <= command[0] <= clock.now_s, count=3)
        assert probe.count_subscribers("/clock") == 2
        for process in graph.processes.values():  # the regions too, which would not refuse shared memory
            assert "/dev/shm/fast" not in Path(f"/proc/{process.pid}/maps").read_text()
        clock.scans_until_s = last_s = clock.now_s
        log.names("senses", "probe offers /scan but is silent", last_s)
        until(lambda: ticks[-1].stamp_s > last_s + 1)
        late = {tick.tick for tick in ticks if tick.stamp_s > last_s + 0.5}
        assert {signal.source for signal in executed if signal.tick in late} == {Source.STOP}
        assert not sent[-1][1]
        clock.scans_until_s = math.inf
        soon(seen, lambda signal: not signal.gap, count=3)

        before, clock.now_s = len(seen), 1.0
        soon(sent, lambda command: command[1] and command[0] < 200, count=3)
        soon(seen, lambda signal: not signal.gap, count=3)
        assert any(signal.gap for signal in seen[before:])

        clock.ahead_s = 0.7
        log.names("senses", "ahead of this computer's clock")
        clock.running = False
        graph.processes[tuple(options.regions())].kill()
        log.names("senses", "is the simulator paused?")
        log.names("senses", "so not learning: " + ", ".join(options.regions()))


def test_an_arm_holds_when_reflex_freezes_or_a_second_publisher_comes(probe, tmp_path, capfd):
    log = Log(probe)
    probe.repeat(
        "/joint_states",
        "sensor_msgs/msg/JointState",
        lambda: Record(name=["joint2", "joint1"], position=[-0.4, 0.7]),
    )
    commands, seen = probe.commands(robot("rrbot")), probe.signals(robot("rrbot"), "observation")
    with start(tmp_path, "rrbot", armed=True) as graph:
        probe.repeat("/sapience/teleop", "std_msgs/msg/Float32MultiArray", lambda: Record(data=[0.5, 0.0]))
        soon(commands, lambda command: command[0] > 0.81)
        graph.processes["reflex",].send_signal(signal.SIGSTOP)
        soon(seen, lambda signal: signal.gap, count=8)
        assert commands[-1][0] > 0.81
        graph.processes["reflex",].send_signal(signal.SIGCONT)
        with contextlib.closing(Probe(probe.context.get_domain_id(), "impostor")) as other:
            zeros = Record(name=["joint1", "joint2"], position=[0.0, 0.0])
            other.repeat("/joint_states", "sensor_msgs/msg/JointState", lambda: zeros)
            log.names("reflex", "its publishers are impostor, probe")
    assert np.abs(np.diff([[0.7, -0.4], *commands], axis=0)).max() <= 0.05 + 1e-9


@pytest.mark.parametrize(
    "signals", [[signal.SIGTERM], [signal.SIGINT, signal.SIGINT]], ids=["SIGTERM", "Ctrl-C twice"]
)
def test_an_interrupt_stops_the_robot_and_saves(probe, tmp_path, signals):
    probe.stand_still(ARENA)
    commands, seen = probe.commands(ARENA), probe.signals(ARENA, "observation")
    process = sapience("run", "arena", "--armed", "--out", tmp_path, start_new_session=True)
    try:
        soon(commands, moving, count=3)
        for number in signals:
            (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
            time.sleep(0.1)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    assert stopped(commands[-1])
    saved = Brain.from_checkpoint(RunFolder(tmp_path).latest())
    assert saved.ticks == seen[-1].tick + 1
    assert saved.regions["serial_decision"].learner.replay.steps().size > 0


def test_a_late_interrupt_does_not_spoil_a_clean_exit(probe, tmp_path):
    # `ros2 launch` passes Ctrl-C on, so a node may get it again at any moment.
    with Graph([["reflex"]], Options(robot="arena", out=str(tmp_path))) as graph:
        process = graph.processes["reflex",]
        until(lambda: "reflex" in probe.get_node_names())
        until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert process.returncode == 0
