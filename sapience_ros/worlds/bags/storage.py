"""The storage files of a bag, read as far as they go.

Each file describes itself, so `metadata.yaml` may be missing, stale or at odds with it.
"""

from __future__ import annotations

import contextlib
import heapq
import sqlite3
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import zstandard
from mcap import records
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from sapience_ros.brain.errors import SapienceError

REORDER_NS = 2 * 10**9  # how far out of order the messages of a file with no index may be


class Channel(NamedTuple):
    """A topic, its type, and the type's definition if the file has it."""

    topic: str
    kind: str
    encoding: str = ""
    definition: str = ""


Raw = tuple[int, Channel, bytes]  # with the time at which it was recorded, in ns


class Storage(ABC):
    """One file. `damage` says what kept some or all of it from being read."""

    remedy = ""

    def __init__(self, path: Path) -> None:
        self.path, self.damage = path, ""
        self.channels: dict[int, Channel] = {}  # those with messages
        self.span_ns: tuple[int, int] | None = None
        with self._noting_damage():
            self._survey()

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        """Yield the messages of some topics, oldest first."""
        wanted = {key: channel for key, channel in self.channels.items() if channel.topic in topics}
        with self._noting_damage():
            for time_ns, key, data in self._read(wanted) if wanted else ():
                yield time_ns, wanted[key], data

    @contextlib.contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the readers and the decompressors each raise kinds of their own
            cause = " ".join(str(error).split())[:100] or "it ends early"
            self.damage = f"{self.path.name} is cut short or damaged ({cause}); {self.remedy}"

    @abstractmethod
    def _survey(self) -> None: ...

    @abstractmethod
    def _read(self, wanted: dict[int, Channel]) -> Iterator[tuple[int, int, bytes]]: ...


class Sqlite(Storage):
    """A `.db3` file."""

    remedy = "`.recover` in sqlite3 and then `ros2 bag reindex` may save more"

    def _connect(self) -> contextlib.closing[sqlite3.Connection]:
        # A recorder that was killed may have left its last messages in a write-ahead log.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        return contextlib.closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?{mode}", uri=True))

    def _survey(self) -> None:
        with self._connect() as database:
            definitions = {}
            if database.execute("PRAGMA table_info(message_definitions)").fetchall():  # from Iron on
                query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
                definitions = {kind: rest for kind, *rest in database.execute(query)}
            query = "SELECT id, name, type FROM topics WHERE id IN (SELECT DISTINCT topic_id FROM messages)"
            for key, topic, kind in database.execute(query).fetchall():
                self.channels[key] = Channel(topic, kind, *definitions.get(kind, ()))
            if self.channels:
                query = "SELECT min(timestamp), max(timestamp) FROM messages"
                self.span_ns = database.execute(query).fetchone()

    def _read(self, wanted: dict[int, Channel]) -> Iterator[tuple[int, int, bytes]]:
        with self._connect() as database:
            yield from database.execute(
                "SELECT timestamp, topic_id, data FROM messages "
                f"WHERE topic_id IN ({','.join('?' * len(wanted))}) ORDER BY timestamp, id",
                list(wanted),
            )


class Mcap(Storage):
    """An `.mcap` file. Its index is at its end, so one that was cut short is read from the start."""

    remedy = "`mcap recover` and then `ros2 bag reindex` may save more"
    _indexed = False

    def _survey(self) -> None:
        with self._noting_damage(), self.path.open("rb") as file:
            summary = SeekingReader(file).get_summary()
            if summary and summary.chunk_indexes and summary.channels and (counts := summary.statistics):
                for key, channel in summary.channels.items():
                    if counts.channel_message_counts.get(key):
                        self._add(channel, summary.schemas.get(channel.schema_id))
                if self.channels:
                    self.span_ns, self._indexed = (counts.message_start_time, counts.message_end_time), True
        if not self._indexed:
            self._scan()

    def _scan(self) -> None:
        schemas, channels = {}, {}
        for record in self._records():
            if isinstance(record, records.Schema):
                schemas[record.id] = record
            elif isinstance(record, records.Channel):
                channels[record.id] = record
            elif isinstance(record, records.Message):
                if record.channel_id not in self.channels:
                    self._add(channel := channels[record.channel_id], schemas.get(channel.schema_id))
                first_ns, last_ns = self.span_ns or (record.log_time, record.log_time)
                self.span_ns = min(first_ns, record.log_time), max(last_ns, record.log_time)

    def _add(self, channel: records.Channel, schema: records.Schema | None) -> None:
        about = (schema.name, schema.encoding, schema.data.decode(errors="replace")) if schema else ("",)
        self.channels[channel.id] = Channel(channel.topic, *about)

    def _records(self) -> Iterator[records.McapRecord]:
        with self._noting_damage(), self.path.open("rb") as file:
            yield from StreamReader(file, validate_crcs=True).records

    def _read(self, wanted: dict[int, Channel]) -> Iterator[tuple[int, int, bytes]]:
        if self._indexed:
            with self.path.open("rb") as file:
                topics = [channel.topic for channel in wanted.values()]
                for *_, message in SeekingReader(file, validate_crcs=True).iter_messages(topics):
                    yield message.log_time, message.channel_id, message.data
            return
        held: list[tuple[int, int, bytes]] = []
        for record in self._records():
            if isinstance(record, records.Message) and record.channel_id in wanted:
                heapq.heappush(held, (record.log_time, record.channel_id, record.data))
                while held[0][0] < record.log_time - REORDER_NS:
                    yield heapq.heappop(held)
        yield from sorted(held)


STORAGES: dict[str, type[Storage]] = {".db3": Sqlite, ".mcap": Mcap}


class Files:
    """All the storage files of a bag, given its folder or one of them."""

    def __init__(self, path: Path) -> None:
        self._missing: list[str] = []
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        path = path.parent if path.name == "metadata.yaml" else path
        paths = self._listed(path) if path.is_dir() else [path]
        if not path.exists() or not paths or not all(map(_storage, paths)):
            advice = "; `rosbags-convert` turns a ROS 1 bag into one" if path.suffix == ".bag" else ""
            raise SapienceError(f"cannot read the bag {path}: found no .mcap or .db3 file there{advice}")
        self._storages = [kind(self._unpacked(file)) for file in paths if (kind := _storage(file))]
        if not (spans := [storage.span_ns for storage in self._storages if storage.span_ns]):
            raise SapienceError(f"cannot read the bag {path}: {'; '.join(self.damage()) or 'it is empty'}")
        self.start_ns, self.end_ns = min(span[0] for span in spans), max(span[1] for span in spans)
        self.channels = list(dict.fromkeys(c for s in self._storages for c in s.channels.values()))

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        """Yield the messages of some topics from all the files, oldest first."""
        return heapq.merge(*(storage.messages(topics) for storage in self._storages), key=lambda raw: raw[0])

    def damage(self) -> list[str]:
        """Return a sentence for each file that is missing or could not be read to its end."""
        return [*self._missing, *(storage.damage for storage in self._storages if storage.damage)]

    def _listed(self, folder: Path) -> list[Path]:
        """Return the files that the metadata lists, so that a stray copy is not read too, or else all."""
        found = {path.name: path for path in sorted(folder.iterdir()) if _storage(path)}
        with contextlib.suppress(OSError, YAMLError, LookupError, TypeError):
            metadata = YAML(typ="safe").load(folder / "metadata.yaml")["rosbag2_bagfile_information"]
            names = [Path(name).name for name in metadata["relative_file_paths"]]
            if listed := [found[name] for name in names if name in found]:
                self._missing = [f"{name} is missing" for name in names if name not in found]
                return listed
        return [path for path in found.values() if path.stem not in found]  # and not its packed copy too

    def _unpacked(self, path: Path) -> Path:
        if path.suffix != ".zstd":
            return path
        self._scratch = self._scratch or tempfile.TemporaryDirectory()
        with path.open("rb") as packed, (plain := Path(self._scratch.name, path.stem)).open("wb") as file:
            try:
                zstandard.ZstdDecompressor().copy_stream(packed, file)
            except zstandard.ZstdError as error:
                self._missing.append(f"{path.name} is damaged ({error})")
        return plain


def _storage(path: Path) -> type[Storage] | None:
    return STORAGES.get(Path(path.name.removesuffix(".zstd")).suffix)
