import threading
from types import SimpleNamespace as Record

import pytest

from sapience_ros.nodes.practice import Practice


def test_a_tick_that_comes_during_slow_updates_goes_on_and_drops_its_own():
    may_end, done = threading.Event(), []
    practice = Practice(Record(practise=lambda: done.append(may_end.wait())), 0.001)
    assert [practice.start() for _ in range(3)] == [True, False, False]
    may_end.set()
    practice.finish()
    assert practice.start()
    practice.finish()
    assert done == [True, True]


def test_an_error_in_the_updates_is_not_lost():
    practice = Practice(Record(practise=lambda: 1 / 0), 0.001)
    practice.start()
    with pytest.raises(ZeroDivisionError):
        practice.finish()
