"""A region's slow learning in real time: in a thread, so that it never delays a tick."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor

from sapience_ros.brain.region import Region

PAUSE_S, PAUSE_SHARE = 0.015, 0.25  # it waits for the lesser, so that the tick's command gets out first

# The regions of one process take turns. A thread for each would only keep the ticks from Python's lock.
_WORKER = ThreadPoolExecutor(1)


class Practice:
    """Runs one tick's updates at a time, and drops those of a tick that comes meanwhile."""

    def __init__(self, region: Region, period_s: float) -> None:
        self.region, self.pause_s = region, min(PAUSE_S, PAUSE_SHARE * period_s)
        self._running: Future[None] | None = None

    def start(self) -> bool:
        """Begin this tick's updates. Return False if the last tick's are not done, and these are dropped."""
        if self._running and not self._running.done():
            return False
        self.finish()
        self._running = _WORKER.submit(self._run, time.monotonic() + self.pause_s)
        return True

    def finish(self) -> None:
        """Wait until the region is still, and raise whatever its updates raised."""
        if self._running:
            self._running.result()

    def _run(self, begin_s: float) -> None:
        time.sleep(max(begin_s - time.monotonic(), 0))
        self.region.practise()
