"""Why ticks went to waste, and which of those reasons are more than a passing one."""

from __future__ import annotations

from collections import Counter, deque

WINDOW_S, LASTING_S, RECENT_S = 5.0, 1.0, 1.0


class Causes:
    """Keeps one cause for each recent tick. `sentences` explains each."""

    def __init__(self, sentences: dict[str, str], rate_hz: float) -> None:
        self._sentences, self._rate_hz = sentences, rate_hz
        self._keys = deque([""], maxlen=round(WINDOW_S * rate_hz))

    def add(self, key: str) -> None:
        """Take this tick's cause, which is empty if all was well."""
        self._keys.append(key)

    @property
    def key(self) -> str:
        """The last tick's cause."""
        return self._keys[-1]

    @property
    def latest(self) -> str:
        """The last tick's cause as a sentence, or nothing."""
        return self._sentences.get(self.key, "")

    def lasting(self) -> dict[str, str]:
        """Return the causes that took a second of the last five, and are still at work."""
        recent = list(self._keys)[-round(RECENT_S * self._rate_hz) :]
        return {
            key: self._sentences[key]
            for key, ticks in Counter(self._keys).items()
            if key and key in recent and ticks >= LASTING_S * self._rate_hz
        }
