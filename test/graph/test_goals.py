from types import SimpleNamespace as Record

import numpy as np
from graph.probe import moving, soon, stopped, until
from helpers import document, robot, write_robot
from rclpy.qos import DurabilityPolicy
from std_msgs.msg import String
from std_srvs.srv import Trigger

from sapience_ros import Brain
from sapience_ros.brain.signals import MotorCommand, Source
from sapience_ros.nodes.graph import Graph
from sapience_ros.nodes.options import Options
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds.simulation import Simulation, build_world

SECTIONS = {"sensors": {"joints": document("reacher")["sensors"]["joints"]}, "reward": {}}
ARM = robot("reacher", **SECTIONS)


def babble():
    """Return a brain that has watched the arm move about near its straight pose."""
    brain, random = Brain(ARM.shape()), np.random.default_rng(0)
    brain.leave_out("serial_decision")
    simulation = Simulation(ARM, brain.sizes, world := build_world(ARM, 0))
    for tick in range(1500):
        if tick % 10 == 0:
            bid = MotorCommand(brain.sizes, active=True, levels=random.uniform(-1, 1, 2) - world.angles)
        brain.think(observation := simulation.observe())
        simulation.act(observation, {Source.TELEOP: bid})
    return brain


def test_a_goal_is_recorded_and_reached_across_a_restart(probe, tmp_path):
    folder, commands, angles = RunFolder(tmp_path / "run"), probe.commands(ARM), np.array([0.6, -0.5])
    with folder.claimed():
        folder.save(babble().checkpoint())

    def joints():
        if commands and any(line.startswith("pursuing") for line in news):  # until then it is held
            angles[:] += 0.05 * commands[-1]
        return Record(name=["joint1", "joint2"], position=angles.tolist())

    news = probe.hear(
        "/sapience/recall/status",
        "std_msgs/msg/String",
        lambda message: message.data,
        durability=DurabilityPolicy.TRANSIENT_LOCAL,
    )
    probe.repeat("/joint_states", "sensor_msgs/msg/JointState", joints)
    seen, name = probe.signals(ARM, "observation"), write_robot(tmp_path / "arm.yaml", "reacher", **SECTIONS)

    def graph(**options):
        options = Options(robot=name, out=str(folder.path), **options)
        return Graph([["senses", *options.local_regions()[:-1]], ["behavior_memory"], ["reflex"]], options)

    def tell(verb, text, answer):
        publisher = probe.create_publisher(String, f"/sapience/recall/{verb}", 1)
        until(publisher.get_subscription_count)
        soon(seen, lambda _: True, count=5)
        publisher.publish(String(data=text))
        until(lambda: any(line.startswith(answer) for line in news))

    with graph():
        tell("record", "wave", "recorded wave")
    angles[:] = -0.5, 0.4
    with graph(armed=True) as running:
        soon(commands, moving)
        assert probe.call("/sapience/recall/list", Trigger).message == "wave"
        tell("set", "wvae", "refused")
        tell("set", "wave", "arrived")
        soon(commands, stopped, count=5)
        np.testing.assert_allclose(np.exp(1j * angles), np.exp([0.6j, -0.5j]), atol=0.2)
        assert any(signal.source == Source.GOAL for signal in seen)

        before = len(commands)
        running.processes["behavior_memory",].kill()
        until(lambda: len(commands) > before + 10)
        assert all(map(stopped, commands[before:]))
        soon(news, lambda _: True, running)
        probe.call("/sapience/recall/clear", Trigger)
        soon(commands, moving)
