"""Named goals. Each is a raw observation, so it stays valid whatever is learned later."""

from __future__ import annotations

import re

import numpy as np

from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

MAX_GOALS, MAX_NAME = 64, 40
BEST = "best"  # stands for the place that has paid most


class Goals(Stateful):
    """A small table of names and inputs. A row with an empty name is free."""

    saved = ("labels", "inputs")

    def __init__(self, inputs: int) -> None:
        self.labels = np.zeros(MAX_GOALS, f"U{MAX_NAME}")
        self.inputs = np.zeros((MAX_GOALS, inputs), np.float32)

    def names(self) -> list[str]:
        """Return the names, in order."""
        return sorted(filter(None, self.labels.tolist()))

    def record(self, name: str, values: Floats) -> None:
        """Keep a goal, in place of any of that name."""
        if not re.fullmatch(rf"\w([\w .-]{{0,{MAX_NAME - 2}}}\w)?", name) or name == BEST:
            raise SapienceError(
                f"a name is up to {MAX_NAME} letters, digits, spaces, dots and dashes, and not {BEST!r}"
            )
        labels = self.labels.tolist()
        if name not in labels and "" not in labels:
            raise SapienceError(f"a brain keeps at most {MAX_GOALS} goals; forget one first")
        row = labels.index(name if name in labels else "")
        self.labels[row], self.inputs[row] = name, values

    def recall(self, name: str) -> Floats:
        """Return a goal's inputs."""
        return np.array(self.inputs[self._row(name)])

    def forget(self, name: str) -> None:
        """Drop a goal."""
        self.labels[self._row(name)] = ""

    def _row(self, name: str) -> int:
        if name not in self.names():
            raise SapienceError(
                f"no goal {name[:MAX_NAME]!r}; the goals are: {', '.join(self.names()) or 'none'}"
            )
        return int(self.labels.tolist().index(name))
