"""Runs a habit that `sapience export` wrote. It needs only NumPy and onnxruntime."""

import json
import sys

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray


class Habit:
    """Call it once a tick with the sensors, and it returns the commands. It has no safety checks."""

    def __init__(self, path: str) -> None:
        self.session = onnxruntime.InferenceSession(path)
        self.about = {k: json.loads(v) for k, v in self.session.get_modelmeta().custom_metadata_map.items()}
        self.restart()

    def restart(self) -> None:
        """Forget the last ticks, as when an attempt starts."""
        self.sensors: NDArray[np.float32] | None = None
        levels, memory = (port.shape for port in self.session.get_inputs()[2:])
        self.levels, self.memory = np.full(levels, np.nan, np.float32), np.zeros(memory, np.float32)

    def __call__(self, sensors: ArrayLike) -> NDArray[np.float32]:
        """Return this tick's commands."""
        now = np.array(sensors, np.float32).ravel()
        before = now if self.sensors is None else self.sensors
        inputs = {"sensors": now, "last_sensors": before, "last_levels": self.levels}
        levels, commands, self.memory = self.session.run(None, inputs | {"last_memory": self.memory})
        self.sensors, self.levels = now, np.vstack([levels, self.levels[:-1]])
        return np.asarray(commands)


if __name__ == "__main__":
    print(json.dumps(Habit(sys.argv[1]).about, indent=1))
