"""Small bags, written as `ros2 bag record` would."""

from types import SimpleNamespace as Record

import numpy as np
from helpers import header, sizes_of
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from sapience_ros.worlds.bags import Bag
from sapience_ros.worlds.bags.playback import Playback

TYPES = get_typestore(Stores.LATEST)
EPOCH_S = 1_700_000_000


def build(kind, given, types):
    values = {}
    for name, (node, about) in types.fielddefs[kind][1]:
        value = getattr(given, name, None)
        if node == Nodetype.NAME:
            values[name] = build(about, value, types)
        elif node == Nodetype.BASE:
            values[name] = value or ("" if about[0] == "string" else 0)
        elif about[0][0] == Nodetype.NAME:
            values[name] = [build(about[0][1], item, types) for item in value or ()]
        elif about[0][1][0] == "string":
            values[name] = value or []
        else:
            values[name] = np.array([0] * about[1] if value is None else value, about[0][1][0])
    return types.types[kind](**values)


def message(time_s, topic, kind, **fields):
    fields.setdefault("header", header(EPOCH_S + time_s, "base_link"))
    return time_s, f"/{topic}", kind.replace("/", "/msg/"), Record(**fields)


def write_bag(path, messages, storage=StoragePlugin.MCAP, types=TYPES, compression=()):
    writer, connections = Writer(path, version=8, storage_plugin=storage), {}
    if compression:
        writer.set_compression(*compression)
    with writer:
        for time_s, topic, kind, fields in sorted(messages, key=lambda message: message[0]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            data = types.serialize_cdr(build(kind, fields, types), kind)
            writer.write(connections[topic], EPOCH_S * 10**9 + round(time_s * 1e9), data)
    return path


def play_bag(path, robot):
    """Return each tick's observation and command, and the figures."""
    bag = Bag(path, robot, "/")
    playback = Playback(bag, sizes_of(robot))
    return [playback.tick() for _ in range(bag.ticks)], playback.figures()
