"""Progress bars that suit a terminal and a redirected log alike."""

from __future__ import annotations

import sys
from typing import NoReturn

from tqdm import tqdm

LOG_S = 60.0
LOG_LINE = "{desc}: {n_fmt}/{total_fmt} {unit}s after {elapsed}{postfix}\n"


def progress(title: str, total: int | None, unit: str, *, leave: bool = True) -> tqdm[NoReturn]:
    """Return a bar on standard error. Where that is no terminal, it is a plain line a minute."""
    if sys.stderr.isatty():
        return tqdm(desc=title, total=total, unit=unit, leave=leave)
    return tqdm(
        desc=title, total=total, unit=unit, bar_format=LOG_LINE, delay=LOG_S, mininterval=LOG_S, miniters=1
    )


def say(news: str) -> None:
    """Print a line on standard error, above any bar."""
    (tqdm.write if sys.stderr.isatty() else print)(news, file=sys.stderr)
