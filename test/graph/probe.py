import itertools
import os
import subprocess
import sys
import threading
import time

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Float32MultiArray

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.signals import Observation
from sapience_ros.brain.wiring import TOPICS
from sapience_ros.nodes import wire
from sapience_ros.nodes.arming import Tag
from sapience_ros.nodes.messages import fill, message_class
from sapience_ros.worlds.simulation import build_world

PATIENCE_S = 120


def until(condition, graph=None):
    """Wait for something. The patience only ends a hung test: it is no measure of how soon a thing came."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        if graph:
            graph.running()
        time.sleep(0.02)
    return result


def soon(heard, condition, graph=None, count=1):
    """Wait until the newest `count` of the messages from now on meet a condition."""
    start = len(heard)
    until(lambda: len(heard) >= start + count and all(map(condition, heard[-count:])), graph)


def moving(command):
    return command.any()


def stopped(command):
    return not command.any()


def sapience(*arguments, **options):
    command = [sys.executable, "-m", "sapience_ros.cli.main", *map(str, arguments)]
    return subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


class Log:
    """What the nodes say, on their standard error and in their diagnostics. It needs `capfd` to be on."""

    def __init__(self, probe):
        self.reports = probe.hear("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")

    def text(self):
        return os.pread(2, 2**24, 0).decode()  # `readouterr` would lose a line that is being written

    def names(self, node, words, since_s=None):
        """Wait until a node says some words. From a time, it has five of its reports, one a second."""

        def said():
            return [
                words in report.status[0].message
                for report in self.reports
                if report.status[0].name.endswith(node) and seconds(report.header.stamp) > (since_s or 0)
            ]

        until(lambda: any(said()) and words in self.text())
        assert since_s is None or any(said()[:5])


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


class Probe(Node):
    """Listens to a graph, calls its services, and can play the robot."""

    def __init__(self, domain, name="probe"):
        context = rclpy.Context()
        rclpy.init(
            args=[],
            context=context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        super().__init__(name, context=context)
        self.spinner, self.open = SingleThreadedExecutor(context=context), True
        self.spinner.add_node(self)
        self.thread = threading.Thread(target=self.spin)
        self.thread.start()

    def spin(self):
        while self.open:
            self.spinner.spin_once(0.02)

    def close(self):
        self.open = False
        self.thread.join()
        self.destroy_node()
        rclpy.shutdown(context=self.context)

    def hear(self, topic, kind, convert=lambda message: message, **qos):
        heard = []
        self.create_subscription(
            message_class(kind),
            topic,
            lambda message: heard.append(convert(message)),
            QoSProfile(depth=1000, **qos),
        )
        return heard

    def signals(self, robot, topic, namespace="/sapience", part=0):
        sizes = Anatomy(robot.shape(), robot.brain, 0).sizes
        return self.hear(
            f"{namespace}/{topic}",
            "std_msgs/msg/Float32MultiArray",
            lambda message: wire.decode(message, TOPICS[topic], sizes)[part],
        )

    def headers(self, topic, robot):
        return self.signals(robot, topic, part=1)

    def claims(self, name):
        """Return when each claim was sent, by its sender's stamp."""
        times = []
        self.create_subscription(
            message_class("std_msgs/msg/String"),
            f"{name}/_claim",
            lambda _, info: times.append(info["source_timestamp"] * 1e-9),
            qos_profile_sensor_data,
        )
        return times

    def play_senses(self, robot, run):
        """Publish the armed ticks of some run."""
        observation = Observation(Anatomy(robot.shape(), robot.brain, 0).sizes, armed=True)
        publisher, ticks = (
            self.create_publisher(Float32MultiArray, "/sapience/observation", 4),
            itertools.count(),
        )
        self.create_timer(
            0.1,
            lambda: publisher.publish(
                wire.encode(observation, wire.Header(next(ticks), time.time()), Tag(run))
            ),
        )

    def commands(self, robot, prefix=""):
        return self.hear(f"{prefix}/{robot.motors.topic}", robot.motors.message_type(), robot.motors.decode)

    def call(self, name, kind, succeeds=True, **fields):
        client, futures = self.create_client(kind, name), []
        assert client.wait_for_service(PATIENCE_S)

        def answer():  # a killed node's service lingers, and swallows requests until its successor is found
            if not futures or time.monotonic() > futures[-1][0] + 2:
                futures.append((time.monotonic(), client.call_async(kind.Request(**fields))))
            return futures[-1][1].done()

        until(answer)
        response = futures[-1][1].result()
        assert getattr(response, "success", True) == succeeds
        return response

    def set(self, node, name, value):
        """Set another node's parameter, and return the result."""
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(f"/sapience/{node}/set_parameters", SetParameters, parameters=parameters).results[0]

    def repeat(self, topic, kind, make, hz=20):
        """Publish best effort, as drivers do. Return the timer."""
        publisher = self.create_publisher(message_class(kind), topic, qos_profile_sensor_data)
        return self.create_timer(1 / hz, lambda: publisher.publish(fill(message_class(kind)(), make())))

    def stand_still(self, robot, prefix="", hz=20):
        """Publish what a robot that never moves would. Return each topic's timer."""
        world = build_world(robot, 0)
        return {
            topic: self.repeat(f"{prefix}/{topic}", kind, lambda topic=topic: world.readings()[topic], hz)
            for topic, kind in robot.subscriptions().items()
        }

    def send(self, topic, data):
        publisher = self.create_publisher(Float32MultiArray, topic, 4)
        return self.create_timer(0.05, lambda: publisher.publish(Float32MultiArray(data=data)))
