"""What all the nodes share: their options, their topics and how they start and stop."""

from __future__ import annotations

import contextlib
import math
import socket
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.timer import Timer
from std_msgs.msg import Float32, Float32MultiArray

from sapience_ros.body.names import NAMESPACE, robot_topic
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Done, Signal
from sapience_ros.brain.wiring import PLOTS, REGIONS, TOPICS, readers, written_by
from sapience_ros.nodes import wire
from sapience_ros.nodes.arming import Tag
from sapience_ros.nodes.claim import digest
from sapience_ros.nodes.health import REPORT_S, Health
from sapience_ros.nodes.messages import message_class
from sapience_ros.nodes.options import NODES, Options, parse_options
from sapience_ros.nodes.post import POST
from sapience_ros.nodes.schedule import Inbox
from sapience_ros.nodes.wire import Header
from sapience_ros.runs.folder import RunFolder, default_folder
from sapience_ros.runs.journal import Journal

DEPTH = 4
HOUSEKEEPING_S = 0.1
LINGER_S = 2.0
DISCOVERY_S = 3.0


def _depth(topic: str) -> int:
    """Return how many messages to queue. `ready` and `done` carry one for each node."""
    return DEPTH * (1 if topic in TOPICS else len(NODES))


class SapienceNode(Node):
    """A node of the graph. It reads its options and the robot file as it is built."""

    def __init__(self, name: str, *, needs_ros_time: bool = False) -> None:
        # Following a fast /clock is costly, so only the nodes that need it do.
        overrides = [] if needs_ros_time else [Parameter("use_sim_time", value=False)]
        super().__init__(name, namespace=NAMESPACE, parameter_overrides=overrides)
        self.role = name
        self.options = self._declare_options()
        self.robot = load_robot(self.options.robot)
        self.anatomy = Anatomy(self.robot.shape(), self.robot.brain, self.options.seed)
        self.sizes = self.anatomy.sizes
        self.period_s = 1 / self.robot.rate_hz
        # Deadlines are shares of this. In lockstep they are so far off that only a lost answer meets one.
        self.allowed_s = self.options.lockstep_wait_s if self.options.lockstep else self.period_s
        default = default_folder(self.options.robot, simulated=False, namespace=self.get_namespace())
        self.folder = RunFolder(self.options.out or default, frozen=self.options.frozen)
        # Nodes that were started by hand are of one run if they share a folder.
        self.run = digest(self.options.launch_id or f"{socket.gethostname()}:{self.folder.path.resolve()}")
        self.resources = contextlib.ExitStack()  # held until the node is destroyed
        self.journal = Journal(self.folder.journal, self.resources.enter_context(ThreadPoolExecutor(1)))
        self.refusal = ""
        self._found_readers = False
        self.built_s = time.monotonic()
        self.steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.leaving_since_s = math.inf
        self._writers: dict[str, Publisher] = {}
        self._plots: dict[str, Publisher] = {}
        self.health = Health(self, self.journal)
        self.create_timer(REPORT_S, self.health.report, clock=self.steady)
        self.create_timer(HOUSEKEEPING_S, self.keep_house, clock=self.steady)
        if name in REGIONS:
            self.create_timer(REPORT_S, self._show_life, clock=self.steady)

    def _declare_options(self) -> Options:
        values = {
            name: self.declare_parameter(
                name,
                field.default,
                ParameterDescriptor(description=field.description, read_only=True, dynamic_typing=True),
            ).value
            for name, field in Options.model_fields.items()
        }
        options = parse_options(values)
        if not options.robot:
            raise SapienceError("name a robot file, as in --ros-args -p robot:=arena")
        if options.frozen and self.role in REGIONS:
            raise SapienceError(f"a frozen run has no {self.role} node, since senses runs its regions")
        return options

    # rclpy gives each end of a topic handlers for QoS events, and visits them all for every message.
    # Doing without them shortens the latency. `inspection` explains mismatches instead.
    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, **options)

    def destroy_node(self) -> None:
        super().destroy_node()
        self.resources.close()

    def _show_life(self) -> None:
        self._found_readers = self._found_readers or self.matched()
        if self._found_readers:
            self.announce("ready", 0)

    def settled(self) -> bool:
        """Whether the node has had time to discover the graph, and is not on its way out."""
        return time.monotonic() > self.built_s + DISCOVERY_S and self.leaving_since_s == math.inf

    def keep_house(self) -> None:
        """Do what is needed a few times a second, on the steady clock."""

    def leave(self) -> None:
        """Begin to shut down."""
        self.leaving_since_s = min(self.leaving_since_s, time.monotonic())

    def refuse(self, why: str) -> None:
        """Shut down in order, and then exit with an error."""
        self.refusal = why
        self.leave()

    def finished(self) -> bool:
        """Whether the node has nothing left to do."""
        return time.monotonic() > self.leaving_since_s + LINGER_S

    def close(self) -> None:
        """Do the last things, however the run ended."""

    def warn(self, text: str) -> None:
        """Show a warning in the diagnostics, and log it if it is news."""
        self.health.warn(text)

    def explain(self, notices: Mapping[str, str]) -> None:
        """Warn of some present conditions, each under a key that stays the same while it lasts."""
        for key, text in notices.items():
            if self.health.notices.due(key, time.monotonic()):
                self.health.warn(text + self.evidence(key), key)

    def evidence(self, key: str) -> str:
        """Return what the graph adds to the warning with some key."""
        kind, _, topic = key.partition(":")
        if kind != "conflict":
            return ""
        ends = self.get_publishers_info_by_topic(self.resolve_topic_name(self.robot_topic(topic)))
        return f"; its publishers are {', '.join(sorted(end.node_name for end in ends))}"

    def alarm(self, callback: Callable[[], None]) -> Callable[[float | None], None]:
        """Return a function that sets a deadline some seconds ahead, or with None clears it."""
        timer: Timer = self.create_timer(self.period_s, callback, clock=self.steady)
        timer.cancel()

        def set_alarm(seconds: float | None) -> None:
            if seconds is None:
                timer.cancel()
            else:
                timer.timer_period_ns = max(int(seconds * 1e9), 10_000)
                timer.reset()

        return set_alarm

    def write(self, topic: str) -> None:
        """Become the writer of a signal, and of the scalars that are plotted from it."""
        self._writers[topic] = self.create_publisher(Float32MultiArray, topic, _depth(topic))
        for name in PLOTS.get(topic, {}):
            self._plots[name] = self.create_publisher(Float32, f"plot/{name}", DEPTH)

    def tag(self) -> Tag | None:
        """Return the tag for this node's signals."""
        return None

    def admits(self, topic: str, tag: Tag | None) -> bool:
        """Whether to take a signal. A launched node takes none that another run has tagged.

        A region that is started by hand, or on a workstation, serves whichever run it finds.
        """
        if not tag or tag.run == self.run:
            return True
        return not (self.options.launch_id and self.role in (*self.options.local_regions(), "simulator"))

    def send(self, topic: str, signal: Signal, header: Header) -> None:
        """Publish a signal."""
        POST.send(self._writers[topic], wire.encode(signal, header, self.tag()))

    def record(self, topic: str, signal: Signal) -> None:
        """Put a signal in the journal, and publish its named scalars if anyone listens."""
        self.journal.note(topic, signal)
        if signal.stale:
            self.explain(
                {"stale": f"{topic} is built on late input, and nothing is learned from such a tick"}
            )
        for name, field in PLOTS.get(topic, {}).items():
            if self._plots[name].get_subscription_count():
                self._plots[name].publish(Float32(data=getattr(signal, field)))

    def announce(self, topic: str, tick: int, region: str = "") -> None:
        """Say on `done` or `ready` that this node, or a region inside it, has got so far."""
        self.send(topic, Done(self.sizes, node=NODES.index(region or self.role)), Header(tick))

    def read(self, topic: str, callback: Callable[[Any, Header | None], None]) -> None:
        """Call back with each well-formed signal on a topic."""
        kind = TOPICS.get(topic, Done)

        def receive(message: Float32MultiArray) -> None:
            try:
                signal, header = wire.decode(message, kind, self.sizes)
            except ValueError as error:
                self.warn(f"dropped a message on {topic}: {error}")
            else:
                if self.admits(topic, wire.tag_of(message)):
                    callback(signal, header)
                else:
                    self.warn(f"ignoring messages on {topic} that are not from this run")

        qos = QoSProfile(depth=_depth(topic))
        if topic in self._from_afar():  # waiting for a lost message to be sent again would hold up the next
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        # `ready` and `done` have many writers and repeat themselves, so an echo could not be told from news.
        reader = POST.join(self.resolve_topic_name(topic), receive) if topic in TOPICS else receive
        self.create_subscription(Float32MultiArray, topic, reader, qos)

    def _from_afar(self) -> set[str]:
        """Return the topics whose writer is on the other machine."""
        remote = set(self.options.regions()) - set(self.options.local_regions())
        written = {topic for region in remote for topic in written_by(region)}
        return TOPICS.keys() - written if self.role in remote else written

    def take(self, inbox: Inbox, topic: str, signal: Signal, began_s: float) -> None:
        """Put a signal in an inbox, and note how long after the start of its tick it came."""
        if inbox.put(topic, signal):
            writers = sorted(
                end.node_name for end in self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            )
            self.warn(f"{topic} has two writers, among {', '.join(writers)}; stop or disable one")
        if 0 <= (ticks := inbox.tick - signal.tick) < 100:
            self.health.note(
                f"age of {topic} (ms)", 1000 * (ticks * self.period_s + time.monotonic() - began_s)
            )

    def matched(self) -> bool:
        """Whether every node that reads this one's signals has been found. Until then, they are lost."""
        running = {"senses", "reflex", *self.options.region_nodes()}
        stepping = ("observation", "done") if self.options.lockstep else ()
        return all(
            self.reaches(writer, [*(readers(topic) & running), *["simulator"] * (topic in stepping)])
            for topic, writer in self._writers.items()
        )

    def reaches(self, writer: Publisher, nodes: Collection[str]) -> bool:
        """Whether a publisher has found some nodes of this graph.

        Lockstep cannot spare a message, so there an outside listener must not pass for one of them. In real
        time that costs a tick at most, and a node may go by another name.
        """
        if writer.get_subscription_count() < len(nodes):
            return False
        ends = self.get_subscriptions_info_by_topic(writer.topic_name) if self.options.lockstep else ()
        found = {end.node_name for end in ends if end.node_namespace == self.get_namespace()}
        return not self.options.lockstep or found.issuperset(nodes)

    def robot_topic(self, topic: str) -> str:
        """Return the full name of one of the robot file's topics."""
        return robot_topic(self.get_namespace(), topic)

    def listen(self, topic: str, kind: str, callback: Callable[..., None]) -> None:
        """Subscribe to one of the robot's topics. Best effort matches every publisher's QoS."""
        reliability = ReliabilityPolicy.RELIABLE if self.options.lockstep else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=DEPTH, reliability=reliability, durability=DurabilityPolicy.VOLATILE)
        self.create_subscription(message_class(kind), self.robot_topic(topic), callback, qos)
