"""Who may move the robot. Stops are judged by the senders' own stamps and ticks, so load cannot matter."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace as Record

import pytest
from geometry_msgs.msg import TwistStamped
from graph.probe import Log, Probe, moving, sapience, seconds, soon, stopped, until
from helpers import document, robot, write_robot
from std_srvs.srv import SetBool

from benchmarks.fault_rig import alive
from benchmarks.faults import fault_run, judge
from sapience_ros import SapienceError
from sapience_ros.brain.signals import Source
from sapience_ros.nodes.claim import Claim
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder

MOTORS = document()["motors"] | {"stamped": True}
BASE = robot(motors=MOTORS)


class Base:
    """A base that stands still, and keeps each command with the time at which it was sent."""

    def __init__(self, probe, tmp_path):
        probe.stand_still(BASE)
        self.file = write_robot(tmp_path / "robot.yaml", motors=MOTORS)
        self.folder = RunFolder(tmp_path / "run")
        self.sent = probe.hear("/cmd_vel", BASE.motors.message_type(), self.note)
        self.executed = probe.signals(BASE, "executed")

    def note(self, message):
        return Record(at_s=seconds(message.header.stamp), command=BASE.motors.decode(message))

    def graph(self):
        options = Options(robot=self.file, out=str(self.folder.path), armed=True)
        return Graph([["senses", *options.regions()], ["reflex"]], options)

    def drives(self):
        soon(self.sent, lambda sent: moving(sent.command), count=2)

    def moves_since(self, since_s):
        return sum(moving(sent.command) for sent in self.sent if sent.at_s > since_s)

    def stop_after(self, since_s):
        """Wait for the first stop that was sent after a time, and return when that was."""
        return until(lambda: [s.at_s for s in self.sent if s.at_s > since_s and stopped(s.command)])[0]

    def stays_still(self, since_s, graph=None):
        soon(self.executed, lambda _: True, graph, count=6)
        assert self.moves_since(since_s) == 0
        assert stopped(self.sent[-1].command)


@pytest.fixture
def base(probe, tmp_path):
    return Base(probe, tmp_path)


def test_nothing_but_arming_ends_a_stop(probe, base, tmp_path, capfd):
    log = Log(probe)
    with base.graph() as graph:
        base.drives()
        probe.call("/sapience/emergency_stop", SetBool, data=True)
        latched_s = time.time()
        log.names("reflex", "the emergency stop is latched", latched_s)

        second = sapience("run", base.file, "--namespace", "/", "--out", tmp_path / "second")
        base.folder.emergency_stop.unlink()
        graph.processes["reflex",].kill()
        assert "another run on this machine has /" in second.communicate(timeout=120)[1]
        assert not (tmp_path / "second").exists()
        base.stays_still(latched_s, graph)
        probe.call("/sapience/arm", SetBool, data=True, succeeds=False)

        probe.call("/sapience/emergency_stop", SetBool, data=False)
        log.names("reflex", "disarmed, since the emergency stop was released", time.time())
        base.stays_still(latched_s)
        probe.call("/sapience/arm", SetBool, data=True)
        base.drives()


def assert_only_udp_on_the_loopback(pid):
    assert "/dev/shm/fast" not in Path(f"/proc/{pid}/maps").read_text()
    sockets = {str(link.readlink())[8:-1] for link in Path(f"/proc/{pid}/fd").glob("*") if link.is_socket()}
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    assert {row[1].split(":")[0] for row in rows if row[9] in sockets} == {"0100007F"}


def test_each_watchdog_stops_the_robot_in_time_and_any_teleop_takes_over(probe, base, capfd, monkeypatch):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")  # as on Humble
    log, ticks = Log(probe), probe.headers("observation", BASE)
    claims = probe.claims("/cmd_vel")
    with base.graph() as graph:
        brain, reflex = graph.processes.values()
        base.drives()
        assert_only_udp_on_the_loopback(brain.pid)
        assert_only_udp_on_the_loopback(reflex.pid)
        reflex.send_signal(signal.SIGSTOP)
        frozen_s = time.time()
        stop_s = base.stop_after(frozen_s)
        log.names("senses", "reflex is silent", frozen_s)
        assert sum(frozen_s < tick.stamp_s < stop_s for tick in ticks) <= 5
        reflex.send_signal(signal.SIGCONT)

        base.drives()
        brain.send_signal(signal.SIGSTOP)
        frozen_s = time.time()
        stop_s = base.stop_after(frozen_s)
        log.names("reflex", "no ticks come from senses", frozen_s)
        assert sum(frozen_s < at_s < stop_s for at_s in claims) <= 3  # reflex sends four a second
        brain.send_signal(signal.SIGCONT)

        keys = probe.repeat(
            "/sapience/teleop", "geometry_msgs/msg/Twist", lambda: Record(linear=Record(x=0.125))
        )
        soon(base.sent, lambda sent: sent.command.tolist() == pytest.approx([0.125, 0]), count=3)
        soon(base.executed, lambda executed: executed.source == Source.TELEOP)
        keys.cancel()
        soon(base.executed, lambda executed: executed.source == Source.DELIBERATE)
        with contextlib.closing(Probe(probe.context.get_domain_id())) as other:
            other.repeat("/sapience/teleop", "sensor_msgs/msg/Joy", Record)
            log.names("senses", "probe publishes sensor_msgs/msg/Joy on /sapience/teleop")
            soon(base.executed, lambda executed: executed.source == Source.STOP, count=2)
            base.stays_still(time.time())

        probe.create_publisher(TwistStamped, "/cmd_vel", 1)
        log.names("senses", "/cmd_vel is also published by /probe", time.time())
    assert "deprecated" not in log.text()


def test_a_reflex_obeys_no_other_run_and_yields_to_one_on_another_machine(probe, base, capfd):
    log, claim = Log(probe), Claim(run="older", where="rover:/runs/arena", age_s=1e3, held=True)
    probe.play_senses(BASE, run="older")
    with Graph([["reflex"]], Options(robot=base.file, out=str(base.folder.path), armed=True)) as graph:
        log.names("reflex", "ignoring messages on observation that are not from this run")
        probe.repeat("/cmd_vel/_claim", "std_msgs/msg/String", lambda: Record(data=claim.model_dump_json()))
        with pytest.raises(SapienceError):
            until(lambda: False, graph)
    assert "error: another run, in rover:/runs/arena, has /cmd_vel" in log.text()
    assert base.sent == base.executed == []


def test_a_launcher_that_is_killed_takes_its_nodes_with_it(probe, base):
    # Like `ros2 launch`, this one does nothing for its children.
    script = """if True:
        import subprocess, sys
        for names in (["senses", "belief_network", "serial_decision"], ["reflex"]):
            child = subprocess.Popen([sys.executable, "-m", "sapience_ros.nodes.main", *names, *sys.argv[1:]])
            print(child.pid, flush=True)
        child.wait()"""
    without = "without:=sequential_memory,working_memory,parallel_decision,behavior_memory"
    options = (f"robot:={base.file}", f"out:={base.folder.path}", "armed:=true", without)
    command = [sys.executable, "-c", script, "--ros-args", *(word for o in options for word in ("-p", o))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as launcher:
        nodes = [int(launcher.stdout.readline()) for _ in range(2)]
        try:
            base.drives()
            launcher.kill()
            launcher.wait()
            killed_s = time.time()
            until(lambda: not any(map(alive, nodes)))
        finally:
            launcher.kill()
            for pid in filter(alive, nodes):
                os.kill(pid, signal.SIGKILL)
    until(lambda: stopped(base.sent[-1].command))
    assert base.moves_since(killed_s) <= 2
    assert base.folder.checkpoints()


def test_a_configuration_that_could_block_the_watchdog_is_refused(probe, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT")
    options = Options(robot="arena", out=str(tmp_path))
    with pytest.raises(SapienceError), Graph([["reflex"]], options) as graph:
        until(lambda: False, graph)
    assert "error: Fast DDS is set to use shared memory" in capfd.readouterr().err


def test_the_fault_benchmark_strikes_and_carries_on(tmp_path):
    groups = [["senses", *Options().regions()], ["reflex"], ["simulator"]]
    results = fault_run(2, 0, tmp_path, groups)
    assert [result.kind for result in results] == ["unwritable", "second_run"]
    assert all(result.stop_s is not None and result.saved_ticks for result in results)
    assert fault_run(2, 0, tmp_path, groups) == results


def test_the_fault_benchmark_counts_only_a_stop_that_lasts():
    assert judge([(9.9, True), (10.25, False), (10.5, False)], 10) == (0.25, False)
    assert judge([(9.9, True), (10.25, False), (14, True), (14.5, False)], 10) == (4.5, True)
    assert judge([(9.9, True)], 10) == (None, True)
