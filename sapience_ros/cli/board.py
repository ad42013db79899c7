"""A journal's scalars as TensorBoard events."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from sapience_ros.brain.errors import SapienceError
from sapience_ros.cli.interrupts import noting_signals
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import Row, read_journal
from sapience_ros.runs.watch import TASK

POLL_S = 5.0
TAIL_BYTES = 1_000_000  # far more than a topic gains between two looks


def _scalars(topic: str, row: Row) -> Iterator[tuple[str, float]]:
    for key, value in row.items():
        if key != "tick" and isinstance(value, int | float):
            yield f"{topic}/{key}", value
    if topic == TASK:
        yield from ((f"terms/{name}", mean) for name, (mean, _) in row.get("terms", {}).items())


def write_events(folder: RunFolder, *, follow: bool) -> Path:
    """Write the events afresh, and return their folder. To `follow` is to go on until interrupted."""
    try:
        from tensorboardX import FileWriter
        from tensorboardX.summary import scalar
    except ImportError:
        raise SapienceError("this needs tensorboardX: pip install tensorboardX") from None
    if not folder.journal.is_dir():
        raise SapienceError(f"{folder.path} has no journal; is it the --out folder of a run?")
    events = (folder.own / "tensorboard").resolve()  # a relative gs:x or s3:x would name a cloud's storage
    for old in events.glob("events.out.tfevents.*"):
        old.unlink()
    writer, written = FileWriter(str(events)), dict[str, int]()
    with noting_signals() as interrupts:
        while True:
            for topic in sorted(path.stem for path in folder.journal.glob("*.jsonl")):
                for row in read_journal(folder.journal, topic, TAIL_BYTES if topic in written else None):
                    if row["tick"] > written.get(topic, -1):
                        written[topic] = row["tick"]
                        for tag, value in _scalars(topic, row):
                            writer.add_summary(scalar(tag, value), row["tick"])
            writer.flush()
            if interrupts or not follow:
                break
            time.sleep(POLL_S)
    writer.close()
    return events
