"""From a bag's bytes to messages."""

from __future__ import annotations

import contextlib
import re
from functools import cache

import zstandard
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from sapience_ros.body.sensors import Message
from sapience_ros.worlds.bags.storage import Channel

_standard = cache(get_typestore)


class Decoder:
    """Reads one channel: by the definition in the bag, or else by those of the ROS 2 releases.

    Humble's sqlite3 bags hold no definitions, and some standard types, such as `Range`, have grown since.
    """

    def __init__(self, channel: Channel) -> None:
        self.kind = channel.kind
        self.stores: list[Typestore] = []
        with contextlib.suppress(TypesysError, LookupError, ValueError):
            self.stores.append(_embedded(channel))
        if not self.stores:
            releases = map(_standard, (Stores.LATEST, Stores.ROS2_HUMBLE))
            self.stores = [store for store in releases if self.kind in store.types]

    def decode(self, data: bytes) -> Message | None:
        """Return a message, or None if it is damaged."""
        for store in self.stores:
            with contextlib.suppress(Exception):  # the generated readers raise whatever bad bytes lead to
                packed = data.startswith(zstandard.FRAME_HEADER)
                plain = zstandard.ZstdDecompressor().decompressobj().decompress(data) if packed else data
                return store.deserialize_cdr(plain, self.kind)
        return None


def _embedded(channel: Channel) -> Typestore:
    if not channel.definition.strip():
        raise LookupError(channel.kind)
    store, types = get_typestore(Stores.EMPTY), {}
    if channel.encoding.endswith("idl"):
        for text in filter(str.strip, re.split(r"={80}\nIDL: .*\n", channel.definition)):
            types.update(get_types_from_idl(text))
    else:
        types = get_types_from_msg(channel.definition, channel.kind)
    store.register(types)
    store.get_msgdef(channel.kind)  # raises if a type that it holds is not defined
    return store
