"""Signals as `std_msgs/Float32MultiArray`.

The type has no header, so six numbers go in front of the data, and `layout.data_offset` skips them.
float32 counts exactly only to 2^24, so the tick and the stamp's seconds are each split in two.
`senses` and `reflex` put their tag in the label of the one dimension.
"""

from __future__ import annotations

import array
from enum import IntFlag
from typing import NamedTuple, TypeVar

import numpy as np
from std_msgs.msg import Float32MultiArray, MultiArrayDimension

from sapience_ros.brain.signals import Signal, Sizes
from sapience_ros.nodes.arming import Tag

HEADER = ("tick_high", "tick_low", "seconds_high", "seconds_low", "fraction", "flags")
BASE = 2**20

Kind = TypeVar("Kind", bound=Signal)


class Flag(IntFlag):
    """The header's flags."""

    NONE = 0
    STALE = 1  # built on input that was not from its tick
    SAVE = 2  # every region takes a snapshot after this tick
    LAST = 4  # the run ends with this tick


class Header(NamedTuple):
    """Which tick a signal belongs to, and when that began."""

    tick: int
    stamp_s: float = 0.0
    flags: Flag = Flag.NONE


def encode(signal: Signal, header: Header, tag: Tag | None = None) -> Float32MultiArray:
    """Return the message for a signal."""
    seconds, fraction = divmod(header.stamp_s, 1)
    flags = header.flags | (Flag.STALE if signal.stale else Flag.NONE)
    data = array.array("f", [*divmod(header.tick, BASE), *divmod(seconds, BASE), fraction, flags])
    data.frombytes(signal.data.tobytes())
    message = Float32MultiArray(data=data)
    message.layout.data_offset = len(HEADER)
    if tag:
        size = signal.data.size
        message.layout.dim = [MultiArrayDimension(label=tag.label(), size=size, stride=size)]
    return message


def tag_of(message: Float32MultiArray) -> Tag | None:
    """Return a message's tag, if it has one."""
    return Tag.parse(message.layout.dim[0].label) if message.layout.dim else None


def decode(message: Float32MultiArray, kind: type[Kind], sizes: Sizes) -> tuple[Kind, Header | None]:
    """Return a message's signal, and its header if it has one. Raise `ValueError` if it is malformed."""
    data, offset = np.frombuffer(message.data, np.float32), message.layout.data_offset
    signal = kind(sizes)
    if offset not in (0, len(HEADER)):
        raise ValueError(f"its data_offset is {offset}, not 0 or {len(HEADER)}")
    if data.size - offset != signal.data.size:
        raise ValueError(f"it has {data.size - offset} numbers, not {signal.data.size}")
    signal.data[:] = data[offset:]
    signal.check(sizes)
    if not offset:
        return signal, None
    numbers = data[:offset].tolist()
    if not all(0 <= number <= 2**24 for number in numbers):
        raise ValueError("its header is out of range")
    tick_high, tick_low, seconds_high, seconds_low, fraction, flags = numbers
    signal.tick = int(tick_high) * BASE + int(tick_low)
    signal.stale = bool(int(flags) & Flag.STALE)
    stamp_s = seconds_high * BASE + seconds_low + fraction
    return signal, Header(signal.tick, stamp_s, Flag(int(flags) & (Flag.SAVE | Flag.LAST)))
