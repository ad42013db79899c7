"""The parts of the reflex that watch a raw sensor for themselves."""

from __future__ import annotations

import math

from sapience_ros.body.readings import Reading


class Guard:
    """Something that lets the robot move only while its sensor's channels are fresh and valid."""

    def __init__(self, name: str, reading: Reading) -> None:
        self.name, self.reading, self.sensor = name, reading, reading.sensor

    @property
    def heard_s(self) -> float:
        """When the oldest channel was news."""
        return self.reading.heard_s

    @heard_s.setter
    def heard_s(self, heard_s: float) -> None:
        self.reading.heard_s = heard_s

    def objection(self, now_s: float) -> str:
        """Return why the robot must not move, or nothing if it may."""
        return self.reading.fault(now_s)

    def notices(self, now_s: float) -> dict[str, str]:
        """Return a sentence for whatever is amiss, under a stable key."""
        if self.reading.fault(now_s):
            return self.reading.notices(self.name, now_s)
        objection = self.objection(now_s)
        return {f"guard:{self.name}": f"the robot is stopped: {objection}"} if objection else {}


class ChannelGuard(Guard):
    """Keeps the channels that the feedback laws read."""

    def __init__(self, name: str, reading: Reading, channels: list[str]) -> None:
        super().__init__(name, reading)
        self._indices = {channel: self.sensor.channels().index(channel) for channel in channels}

    def value(self, channel: str) -> float:
        """Return a channel's newest value."""
        return float(self.reading.exact[self._indices[channel]])

    def objection(self, now_s: float) -> str:
        unknown = (channel for channel in self._indices if math.isnan(self.value(channel)))
        reasons = (f"a feedback law reads {self.name}.{channel}, which is unknown" for channel in unknown)
        return super().objection(now_s) or next(reasons, "")
