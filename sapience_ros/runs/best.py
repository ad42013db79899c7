"""The best checkpoint so far, judged by what the journal says led up to it."""

from __future__ import annotations

import contextlib
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel, ValidationError

from sapience_ros.brain.checkpoint.format import Checkpoint, Manifest, replacing, write_checkpoint
from sapience_ros.runs.eras import own_attempts, own_blocks
from sapience_ros.runs.journal import ATTEMPTS, read_journal

BEST = "best"
FEWEST, MOST = 5, 20  # attempts in a score, or else blocks
TAIL_BYTES = 50_000


class Score(BaseModel):
    """How a brain did in its last attempts. In a task that has none, `mean` is the reward a tick."""

    reward: str
    attempts: int
    successes: int
    mean: float

    def beaten_by(self, other: Score) -> bool:
        """Whether another is no worse, or is of another task and so the only one that still counts."""
        if (self.reward, bool(self.attempts)) != (other.reward, bool(other.attempts)):
            return True
        return (other.successes, other.mean) >= (self.successes, self.mean)

    def __str__(self) -> str:
        if not self.attempts:
            return f"mean reward {self.mean:.3g} a tick"
        succeeded = f"{self.successes} succeeded, " * bool(self.successes)
        return f"over {self.attempts} attempts: {succeeded}mean return {self.mean:.1f}"


def score_of(journal: Path, manifest: Manifest) -> Score | None:
    """Return a checkpoint's score, if enough has happened. What a person drove does not count."""
    has_attempts = bool(read_journal(journal, ATTEMPTS, TAIL_BYTES))
    rows = (own_attempts if has_attempts else own_blocks)(journal, TAIL_BYTES)
    rows = [row for row in rows if row["tick"] <= manifest.ticks][-MOST:]
    if len(rows) < FEWEST:
        return None
    return Score(
        reward=manifest.reward,
        attempts=len(rows) * has_attempts,
        successes=sum(row["outcome"] > 0 for row in rows),
        mean=fmean(row["reward"] for row in rows),
    )


class Best:
    """A checkpoint, and its score in a file beside it."""

    def __init__(self, checkpoints: Path) -> None:
        self.file, self._score_file = checkpoints / f"{BEST}.brain", checkpoints / f"{BEST}.json"

    def score(self) -> Score | None:
        """Return the score to beat, if there is one."""
        with contextlib.suppress(OSError, ValidationError):
            return Score.model_validate_json(self._score_file.read_bytes()) if self.file.exists() else None
        return None

    def offer(self, checkpoint: Checkpoint, journal: Path) -> None:
        """Keep a checkpoint if it is the best. If that cannot be written, the last best stays."""
        new, old = score_of(journal, checkpoint.manifest), self.score()
        if new and (not old or old.beaten_by(new)):
            with contextlib.suppress(OSError), replacing(self._score_file) as file:
                file.write(new.model_dump_json().encode())
                write_checkpoint(self.file, checkpoint)
