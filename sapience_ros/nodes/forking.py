"""Starting nodes in a copy of this process, to save the time and memory of importing again."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from sapience_ros.nodes.main import STOP_SIGNALS, main, node_maker
from sapience_ros.nodes.thrift import settle


def _run(nodes: Sequence[str], arguments: Sequence[str], environment: Mapping[str, str]) -> None:
    Path("/proc/self/comm").write_text(nodes[0])  # for `ps` and `top`, as the command line is the parent's
    os.environ.update(environment)
    sys.argv[1:] = arguments
    main(*nodes)


class Fork:
    """Runs some nodes, and is handled like a `Popen`. This process must have no other thread, and no node."""

    def __init__(
        self, nodes: Sequence[str], arguments: Sequence[str], environment: Mapping[str, str]
    ) -> None:
        for node in nodes:
            node_maker(node)
        settle()
        process = multiprocessing.get_context("fork").Process(
            target=_run, args=(nodes, arguments, environment)
        )
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # until the copy has its own handlers
        try:
            process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        self._process, self.pid = process, cast("int", process.pid)
        self.kill, self.wait = process.kill, process.join

    def poll(self) -> int | None:
        """Return the exit code, if it has ended."""
        return self._process.exitcode

    def send_signal(self, number: int) -> None:
        """Send it a signal, unless it has ended."""
        if self._process.is_alive():
            os.kill(self.pid, number)
