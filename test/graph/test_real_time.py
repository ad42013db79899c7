"""The graph in real time. These tests wait for things to happen; `benchmarks.faults` times them."""

import os
import resource
import signal
import time
from pathlib import Path
from types import SimpleNamespace as Record

import numpy as np
import pytest
from graph.probe import moving, sapience, soon, stopped, until
from helpers import document, robot, write_robot
from std_srvs.srv import SetBool, Trigger

from benchmarks.faults import fault_run
from sapience_ros import Brain
from sapience_ros.brain.signals import Source
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder

ARENA = robot()


def start(tmp_path, name="arena", namespace="/sapience", sim_time=False, **options):
    options = Options(robot=name, out=str(tmp_path / "run"), **options)
    return Graph([["senses", *options.regions()], ["reflex"]], options, namespace, sim_time=sim_time)


def test_arming_teleop_buttons_and_services(probe, tmp_path):
    probe.stand_still(ARENA, "/robot1", hz=5)
    commands, others = probe.commands(ARENA, "/robot1"), probe.commands(ARENA)
    seen, executed = (probe.signals(ARENA, topic, "/robot1") for topic in ("observation", "executed"))
    with start(tmp_path, namespace="/robot1") as graph:
        soon(executed, lambda signal: signal.source == Source.STOP, count=10)
        assert commands == []
        probe.call("/robot1/arm", SetBool, data=True)
        soon(commands, moving)

        teleop = probe.repeat(
            "/robot1/teleop", "geometry_msgs/msg/Twist", lambda: Record(linear=Record(x=9.0))
        )
        soon(commands, lambda command: command.tolist() == [0.22, 0], count=3)
        soon(seen, lambda signal: signal.source == Source.TELEOP)
        button = probe.repeat("/robot1/bad", "std_msgs/msg/Empty", Record)
        soon(seen, lambda signal: signal.reward <= -1)
        button.cancel()

        probe.call("/robot1/emergency_stop", SetBool, data=True)
        soon(commands, stopped, count=5)
        graph.processes["reflex",].kill()
        soon(commands, stopped, graph, count=3)
        soon(executed, lambda signal: signal.source == Source.STOP, graph, count=8)
        probe.call("/robot1/emergency_stop", SetBool, data=False)
        soon(commands, moving)
        teleop.cancel()

        probe.call("/robot1/freeze", Trigger)
        soon(seen, lambda signal: not signal.learning)
        probe.call("/robot1/unfreeze", Trigger)
        soon(seen, lambda signal: signal.learning)
        probe.call("/robot1/save", Trigger)
        assert Brain.load(until(RunFolder(tmp_path / "run").checkpoints)[0]).ticks > 20
        probe.call("/robot1/arm", SetBool, data=False)
        soon(executed, lambda signal: signal.source == Source.STOP, count=5)
        assert stopped(commands[-1])
    assert others == []


def test_reward_from_a_topic_and_a_gamepad(probe, tmp_path):
    name = write_robot(tmp_path / "robot.yaml", reward={"topic": "score", "joystick": {}, "button_reward": 5})
    probe.stand_still(ARENA)
    seen = probe.signals(ARENA, "observation")
    with start(tmp_path, name, armed=True):
        soon(seen, lambda signal: not signal.gap, count=10)
        probe.repeat("/joy", "sensor_msgs/msg/Joy", lambda: Record(buttons=[0, 1]))
        until(lambda: any(signal.reward for signal in seen))
        soon(seen, lambda signal: True, count=5)
        assert sum(signal.reward for signal in seen) == -5  # held down, it counts once
        probe.repeat("/score", "std_msgs/msg/Float32", lambda: Record(data=0.5))
        soon(seen, lambda signal: signal.reward >= 0.5)


def test_a_full_disk_keeps_the_last_checkpoint_and_the_robot_running(probe, tmp_path, capfd):
    probe.stand_still(ARENA)
    commands, folder, log = probe.commands(ARENA), RunFolder(tmp_path / "run"), []
    with start(tmp_path, armed=True, checkpoint_s=1) as graph:
        until(folder.checkpoints)
        brain = next(iter(graph.processes.values()))
        resource.prlimit(brain.pid, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        until(lambda: log.append(capfd.readouterr().err) or "the last checkpoint stays" in "".join(log))
        ticks = folder.latest().manifest.ticks
        soon(commands, moving, count=3)
        resource.prlimit(brain.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: folder.ticks() > ticks)


def test_a_silent_sensor_stops_the_robot_and_is_named(probe, tmp_path, capfd):
    timers, commands, log = probe.stand_still(ARENA), probe.commands(ARENA), []
    with start(tmp_path, armed=True):
        soon(commands, moving)
        timers["scan"].cancel()
        soon(commands, stopped, count=10)
        until(
            lambda: log.append(capfd.readouterr().err) or "probe offers /scan but is silent" in "".join(log)
        )
        timers["scan"].reset()
        soon(commands, moving)


def test_a_stranger_with_no_header_can_stand_in_for_a_region(probe, tmp_path):
    probe.stand_still(ARENA)
    commands = probe.commands(ARENA)
    with start(tmp_path, armed=True, without="serial_decision"):
        soon(commands, stopped, count=5)
        probe.send("/sapience/choice", [1.0, 0, 0, 0, 1, -1, 0, 1, -1, 0])
        soon(commands, lambda command: np.allclose(command, [0.22, -1.5], atol=0.01), count=3)


def test_simulated_time_stamps_the_commands_and_may_jump_back(probe, tmp_path):
    name = write_robot(tmp_path / "robot.yaml", motors=document()["motors"] | {"stamped": True})
    zero = [time.monotonic() - 1000]

    def clock():
        seconds, fraction = divmod(time.monotonic() - zero[0], 1)
        return Record(clock=Record(sec=int(seconds), nanosec=int(fraction * 1e9)))

    probe.repeat("/clock", "rosgraph_msgs/msg/Clock", clock, hz=100)
    probe.stand_still(ARENA)
    stamps = probe.hear(
        "/cmd_vel", "geometry_msgs/msg/TwistStamped", lambda message: message.header.stamp.sec
    )
    seen = probe.signals(ARENA, "observation")
    options = Options(robot=name, out=str(tmp_path / "run"), armed=True)
    with Graph([["senses"], ["reflex"], options.regions()], options, sim_time=True):
        soon(stamps, lambda stamp: 1000 <= stamp < 1200, count=3)
        soon(seen, lambda signal: not signal.gap, count=3)
        assert probe.count_subscribers("/clock") == 2
        before, zero[0] = len(seen), time.monotonic()
        soon(stamps, lambda stamp: stamp < 200, count=3)
        soon(seen, lambda signal: not signal.gap, count=3)
        assert any(signal.gap for signal in seen[before:])


def test_position_joints_hold_when_reflex_freezes(probe, tmp_path):
    probe.repeat(
        "/joint_states",
        "sensor_msgs/msg/JointState",
        lambda: Record(name=["joint2", "joint1"], position=[-0.4, 0.7]),
    )
    commands = probe.commands(robot("rrbot"))
    with start(tmp_path, "rrbot", armed=True) as graph:
        soon(commands, lambda command: command.tolist() != [0.7, -0.4])
        graph.processes["reflex",].send_signal(signal.SIGSTOP)
        soon(commands, lambda command: command.tolist() == [0.7, -0.4], count=3)
    assert np.abs(np.array(commands) - [0.7, -0.4]).max() <= 0.15 + 1e-9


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
    assert saved.regions["serial_decision"].exploration.age > 0


def test_a_late_interrupt_does_not_spoil_a_clean_exit(probe, tmp_path):
    # `ros2 launch` passes Ctrl-C on, so a node may get it again at any moment.
    with Graph([["reflex"]], Options(robot="arena", out=str(tmp_path))) as graph:
        process = graph.processes["reflex",]
        until(lambda: "reflex" in probe.get_node_names())
        until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert process.returncode == 0


def test_the_nodes_that_stop_the_robot_use_only_udp_on_the_loopback(probe, tmp_path):
    probe.stand_still(ARENA)
    commands = probe.commands(ARENA)
    with start(tmp_path, armed=True) as graph:
        soon(commands, moving)
        for process in graph.processes.values():
            assert "/dev/shm/fast" not in Path(f"/proc/{process.pid}/maps").read_text()
            sockets = {
                str(link.readlink())[8:-1]
                for link in Path(f"/proc/{process.pid}/fd").glob("*")
                if link.is_socket()
            }
            rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
            assert {row[1].split(":")[0] for row in rows if row[9] in sockets} == {"0100007F"}


def test_a_short_fault_run(tmp_path):
    result = fault_run(faults=6, seed=0, out=tmp_path)
    assert result.runaways == result.unreadable_checkpoints == 0
    assert result.checkpoints_read > 0
    assert result.learned_ticks[-1] > result.learned_ticks[0]
