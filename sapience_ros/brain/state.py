"""How the parts of a brain give and take back their state, as named arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sapience_ros.brain.errors import SapienceError

Arrays = dict[str, NDArray[Any]]


class Stateful:
    """Something whose state is the attributes named in `saved`.

    Each is an array, a number, a named tuple of those, another `Stateful`, a list of them, or None for
    a part that this brain lacks. The names are part of the checkpoint format.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self) -> Arrays:
        """Return a copy of the state."""
        return {key: np.array(getattr(owner, name)) for key, owner, name in _walk(self, "")}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Take back a state. One that does not fit is refused, and changes nothing."""
        parts = list(_walk(self, ""))
        for key, owner, name in parts:
            mine = np.asarray(getattr(owner, name))
            if key not in state or (state[key].shape, state[key].dtype) != (mine.shape, mine.dtype):
                raise SapienceError(f"the saved {key} is missing or does not fit this brain")
        for key, owner, name in parts:
            if isinstance(mine := getattr(owner, name), np.ndarray):
                mine[...] = state[key]
            else:
                setattr(owner, name, state[key].item())


def _walk(owner: Any, prefix: str) -> Iterator[tuple[str, Any, str]]:
    for name in owner.saved if isinstance(owner, Stateful) else owner._fields:
        value = getattr(owner, name)
        if isinstance(value, Stateful | tuple):
            yield from _walk(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from _walk(item, f"{prefix}{name}.{index}.")
        elif value is not None:
            yield prefix + name, owner, name
