"""Starting nodes in a copy of this process, to save the time and memory of importing again."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from multiprocessing.context import ForkProcess
from pathlib import Path

from sapience_ros.nodes.main import STOP_SIGNALS, main, node_maker
from sapience_ros.nodes.thrift import settle


class Fork(ForkProcess):
    """Runs some nodes, and is handled like a `Popen`. This process must have no other thread, and no node."""

    def __init__(
        self, nodes: Sequence[str], arguments: Sequence[str], environment: Mapping[str, str]
    ) -> None:
        super().__init__(name=nodes[0])
        self._nodes, self._arguments, self._environment = nodes, arguments, environment
        for node in nodes:
            node_maker(node)
        settle()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # until the copy has its own handlers
        try:
            self.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def run(self) -> None:
        Path("/proc/self/comm").write_text(self.name)  # for `ps` and `top`, as the command line is ours
        os.environ.update(self._environment)
        sys.argv[1:] = self._arguments
        main(*self._nodes)

    def poll(self) -> int | None:
        """Return the exit code, if it has ended."""
        return self.exitcode

    def wait(self) -> None:
        """Wait until it has ended."""
        self.join()

    def send_signal(self, number: int) -> None:
        """Send it a signal, unless it has ended."""
        if self.pid and self.is_alive():
            os.kill(self.pid, number)
