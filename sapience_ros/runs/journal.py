"""The journal of a run: every attempt, and the mean of each signal's scalars over blocks of ticks.

Each topic has a file of JSON lines, written by whoever writes the topic.
"""

from __future__ import annotations

import contextlib
import json
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sapience_ros.body.motors import action_rate
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.signals import Executed, Floats, Observation, Scalar, Signal, Source, fields

BLOCK_TICKS = 100
ATTEMPTS = "attempts"
_NEW_ATTEMPT = {"ticks": 0.0, "reward": 0.0, "taught": 0.0}  # the last: ticks on which a person drove

Row = dict[str, Any]


@cache
def _scalars(kind: type) -> list[str]:
    return [name for name, field in fields(kind).items() if isinstance(field, Scalar)]


class Journal:
    """Appends to the journal in a folder. A full disk loses lines and stops nothing."""

    def __init__(self, folder: Path, writer: Executor | None = None) -> None:
        """With a `writer` of one thread, a slow disk holds up nothing either."""
        self.folder, self._writer = folder, writer
        self.attempts: deque[Row] = deque(maxlen=100)
        self._physical: Floats | None = None
        self._blocks: dict[str, list[Doubles]] = {}
        self._attempt = _NEW_ATTEMPT.copy()

    def note(self, topic: str, signal: Signal) -> None:
        """Take in one tick's signal."""
        names = _scalars(type(signal))  # type: ignore[arg-type]
        if not names:
            return
        values = signal.data[: len(names)].astype(float)
        if isinstance(signal, Observation):
            self._note_attempt(signal)
        elif isinstance(signal, Executed):
            names = [*names, *(source.name.lower() for source in Source), "action_rate"]
            before, self._physical = self._physical, signal.physical.copy()
            rate = 0.0 if before is None else action_rate(before, signal.physical)
            values = np.append(values, [*(np.arange(len(Source)) == signal.source), rate])
        block = self._blocks.setdefault(topic, [])
        block.append(values)
        if (signal.tick + 1) % BLOCK_TICKS == 0:
            means = np.mean(block, axis=0).astype(np.float32)
            self.append(topic, signal.tick + 1, dict(zip(names, map(float, map(str, means)), strict=True)))
            block.clear()

    def _note_attempt(self, observation: Observation) -> None:
        self._attempt["ticks"] += 1
        self._attempt["reward"] += observation.reward
        self._attempt["taught"] += observation.source == Source.TELEOP
        if observation.ends_episode:
            self.attempts.append({**self._attempt, "outcome": observation.outcome})
            self.append(ATTEMPTS, observation.tick + 1, self.attempts[-1])
            self._attempt = _NEW_ATTEMPT.copy()

    def append(self, topic: str, tick: int, row: Row) -> None:
        """Write one row."""
        self.work_out(topic, tick, row.copy)

    def work_out(self, topic: str, tick: int, row: Callable[[], Row]) -> None:
        """Write a row that takes time to work out, which is left to the writer too."""
        if self._writer:
            self._writer.submit(self._write, topic, tick, row)
        else:
            self._write(topic, tick, row)

    def _write(self, topic: str, tick: int, row: Callable[[], Row]) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / f"{topic}.jsonl").open("a") as file:
                # The line break comes first, so a line that a crash cut short does not spoil the next.
                file.write("\n" + json.dumps({"tick": tick, **row()}))


def read_journal(folder: Path, topic: str, last_bytes: int | None = None) -> list[Row]:
    """Return a topic's rows. Those from beyond the checkpoint that a run went back to are left out."""
    rows: list[Row] = []
    for row in _lines(folder / f"{topic}.jsonl", last_bytes):
        while rows and rows[-1]["tick"] >= row["tick"]:
            rows.pop()
        rows.append(row)
    return rows


def _lines(path: Path, last_bytes: int | None) -> Iterator[Row]:
    if not path.exists():
        return
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - last_bytes, 0) if last_bytes else 0)
        for line in file:
            with contextlib.suppress(ValueError):
                yield json.loads(line)
