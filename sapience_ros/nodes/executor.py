"""Calling the nodes' callbacks for less CPU time than rclpy's executor takes.

That one builds two wait sets and a coroutine for every message, which costs more than the callbacks do.
rclpy's `EventsExecutor` is cheap too, but Humble lacks it, and it has crashed region nodes.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.waitable import NumberOfEntities


def _ring(timer: Any) -> None:
    if timer.handle.is_timer_ready():  # an earlier callback may have cancelled or reset it
        timer.handle.call_timer()
        timer.callback()


def _deliver(subscription: Any, arguments: int) -> None:
    if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
        subscription.callback(*taken[:arguments])


def _arguments(subscription: Any) -> int:
    """Return 2 if a callback also takes the message's sender, which on Humble none does, and else 1."""
    kind = getattr(subscription, "_callback_type", None)
    return 2 if kind is not None and kind.name == "WithMessageInfo" else 1


class Executor(SingleThreadedExecutor):  # type: ignore[misc]
    """Keeps one wait set, and calls timers and subscriptions itself. The rest is left to rclpy.

    Their callbacks are plain functions that destroy nothing. Whoever ends a coroutine's wait calls `wake`.
    """

    def __init__(self) -> None:
        super().__init__()
        self._gather()

    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Timer | Subscription) and super().can_execute(entity)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Wait for something to be ready, and then run all that is."""
        waiting = self._wait_set
        waiting.clear_entities()
        for add in self._additions:
            add()
        waiting.wait(-1 if timeout_sec is None else int(timeout_sec * 1e9))
        ready = waiting.get_ready_entities
        others = ready("guard_condition") or ready("service") or ready("client")
        actions = any(waitable.is_ready(waiting) for waitable in self._waitables)
        for pointer in (*ready("subscription"), *ready("timer")):  # what has come is in time for a deadline
            self._callbacks[pointer]()
        if others or actions:
            while self._run_the_rest():
                pass
            self._gather()

    def _run_the_rest(self) -> bool:
        """Give services, clients and tasks a turn. Return whether a task ended, as it may leave another."""
        ended = False
        with contextlib.suppress(TimeoutException):
            while True:
                task, entity, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                if error := task.exception():
                    raise error
                ended |= task.done() and entity is None
        return ended

    def _gather(self) -> None:
        """List what there is to wait for. A node triggers the guard whenever that changes."""
        timers, subscriptions, clients, services, self._waitables = (
            [entity for node in self.get_nodes() for entity in getattr(node, kind)]
            for kind in ("timers", "subscriptions", "clients", "services", "waitables")
        )
        count = NumberOfEntities(len(subscriptions), 1, len(timers), len(clients), len(services))
        for waitable in self._waitables:
            count += waitable.get_num_entities()
        self._wait_set = waiting = rclpy_implementation.WaitSet(
            count.num_subscriptions, count.num_guard_conditions, count.num_timers,
            count.num_clients, count.num_services, count.num_events, self.context.handle,
        )  # fmt: skip
        self._additions: list[Callable[[], object]] = [
            partial(waiting.add_guard_condition, self._guard.handle),
            *(partial(waiting.add_timer, timer.handle) for timer in timers),
            *(partial(waiting.add_subscription, each.handle) for each in subscriptions),
            *(partial(waiting.add_client, client.handle) for client in clients),
            *(partial(waiting.add_service, service.handle) for service in services),
            *(partial(waitable.add_to_wait_set, waiting) for waitable in self._waitables),
        ]
        self._callbacks: dict[int, Callable[[], None]] = {
            **{timer.handle.pointer: partial(_ring, timer) for timer in timers},
            **{each.handle.pointer: partial(_deliver, each, _arguments(each)) for each in subscriptions},
        }
