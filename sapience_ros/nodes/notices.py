"""Which warnings stand, and when to log one, with no ROS in it."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

RENEW_S = 1.0  # whoever raises a lasting warning does so this often
SHOW_S = 2.0
QUIET_S = 3.0
REPEAT_S = 60.0


@dataclass
class _Notice:
    text: str = ""
    raised_s: float = -math.inf
    logged: str = ""
    logged_s: float = -math.inf


class Notices:
    """Warnings by key. One is logged when it is new or says something new, and then once a minute."""

    def __init__(self) -> None:
        self._notices: dict[str, _Notice] = {}

    def put(self, key: str, text: str, now_s: float) -> bool:
        """Raise a warning, and return whether to log it. A change in its figures alone is no news."""
        self._notices = {k: n for k, n in self._notices.items() if now_s - n.raised_s < QUIET_S}
        notice, words = self._notices.setdefault(key, _Notice()), re.sub(r"(?<!\w)-?[\d.]+", "", text)
        notice.text, notice.raised_s = text, now_s
        if now_s - notice.logged_s < (REPEAT_S if words == notice.logged else QUIET_S):
            return False
        notice.logged, notice.logged_s = words, now_s
        return True

    def due(self, key: str, now_s: float) -> bool:
        """Whether a lasting warning has to be raised again."""
        return key not in self._notices or now_s - self._notices[key].raised_s >= RENEW_S

    def standing(self, now_s: float) -> list[str]:
        """Return the warnings that were raised lately."""
        return [notice.text for notice in self._notices.values() if now_s - notice.raised_s < SHOW_S]
