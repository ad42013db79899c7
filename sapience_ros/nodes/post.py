"""Handing signals from node to node within a process, which costs far less than DDS does."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable

from rclpy.publisher import Publisher
from std_msgs.msg import Float32MultiArray

Reader = Callable[[Float32MultiArray], None]
REMEMBERED = 8  # more messages than a subscription queues


class Post:
    """Readers keep their subscriptions, so any outside node may still write, or listen to, any topic."""

    def __init__(self) -> None:
        self._readers: dict[str, list[Reader]] = defaultdict(list)
        self._published: dict[str, deque[bytes]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
        self._queue: deque[tuple[Reader, Float32MultiArray]] = deque()

    def join(self, topic: str, reader: Reader) -> Reader:
        """Add a reader of a topic, by its full name. Return the callback for its subscription."""
        self._readers[topic].append(reader)
        published = self._published[topic]

        def unless_handed_over(message: Float32MultiArray) -> None:
            if not (published and message.data.tobytes() in published):
                reader(message)

        return unless_handed_over

    def send(self, writer: Publisher, message: Float32MultiArray) -> None:
        """Queue a message for the readers here, and publish it if there are any others."""
        readers = self._readers[topic := writer.topic_name]
        self._queue.extend((reader, message) for reader in readers)
        if not readers:
            writer.publish(message)
        elif writer.get_subscription_count() > len(readers):
            self._published[topic].append(message.data.tobytes())
            writer.publish(message)

    def deliver(self) -> None:
        """Hand over what is queued, and whatever its readers send in turn."""
        while self._queue:
            reader, message = self._queue.popleft()
            reader(message)


POST = Post()
