"""A node's entry on `/diagnostics`: its rate, step time, missed deadlines and the age of its inputs."""

from __future__ import annotations

import time
from collections import defaultdict
from statistics import fmean

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from sapience_ros.nodes.notices import Notices
from sapience_ros.runs.journal import Journal

REPORT_S, JOURNAL_S = 1.0, 10.0
TOPIC = "/diagnostics"


class Health:
    """Gathers a second's figures at a time. Every ten seconds they also go in the journal."""

    def __init__(self, node: Node, journal: Journal) -> None:
        self.node, self.journal = node, journal
        self.missed = 0
        self.notices = Notices()
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 4)
        self._samples: dict[str, list[float]] = defaultdict(list)
        self._since_s = self._journalled_s = time.monotonic()
        self._tick = self._missed_before = 0

    def note(self, key: str, value: float) -> None:
        """Take a sample of a figure."""
        self._samples[key].append(value)

    def step(self, tick: int, seconds: float) -> None:
        """Count a finished tick."""
        self._tick = tick
        self.note("step time (ms)", 1000 * seconds)

    def warn(self, text: str, key: str = "") -> None:
        """Show a warning for a moment, and log it if it is news. The key is by default the text."""
        if self.notices.put(key or text, text, time.monotonic()):
            self.node.get_logger().warning(text)

    def report(self) -> None:
        """Publish the figures since the last report."""
        now, steps = time.monotonic(), self._samples.get("step time (ms)", [])
        figures = {
            "rate (Hz)": len(steps) / (now - self._since_s),
            **{key: fmean(values) for key, values in self._samples.items()},
            "worst step (ms)": max(steps, default=0.0),
            "missed deadlines": self.missed,
        }
        if (missed := self.missed - self._missed_before) > 0:
            late = f"{missed} in the last second, as an input came late or not at all"
            self.warn(f"missing deadlines: {late}; nothing is learned across those ticks", "deadlines")
        problems = self.notices.standing(now) + ["not ticking"] * (not steps)
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=self.node.get_fully_qualified_name().lstrip("/"),
            message="; ".join(problems) or "ok",
            hardware_id=self.node.get_namespace(),
            values=[KeyValue(key=key, value=f"{round(value, 2):g}") for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.node.get_clock().now().to_msg()
        self._publisher.publish(message)
        if steps and now > self._journalled_s + JOURNAL_S:
            self.journal.append(f"health.{self.node.get_name()}", self._tick, figures)
            self._journalled_s = now
        self._samples.clear()
        self._since_s, self._missed_before = now, self.missed
