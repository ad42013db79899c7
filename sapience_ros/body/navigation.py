"""The life of a navigation goal: it is taken up or refused, and then reached, cancelled or given up."""

from __future__ import annotations

import cmath
import math
from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from sapience_ros.body.frames import rotation_matrix
from sapience_ros.body.localisation import Localisation, Point
from sapience_ros.body.sensors import Memory, Message, SensorFaultError
from sapience_ros.body.sensors.odometry import SLACK, Pose, follow_pose, within_reach

FARTHEST_M = 1e9
PROGRESS_M = 0.05
REPEAT_S = 2.0  # the same pose within this time is a publisher that repeats itself, and no new request
MOST_NEWS = 1000

Status = Literal["navigating", "succeeded", "canceled", "aborted", "refused"]


class Request(NamedTuple):
    """A goal as it was given. A `ticket` is for a sender who wants to know its own goal's result."""

    frame: str
    point: Point
    ahead: Point | None = None  # a point that the robot is to face, if the heading counts
    ticket: bytes | None = None


class Target(NamedTuple):
    """A goal that is being driven to."""

    asked: Request | None  # None if the robot picked it
    fixed: Request  # the same, in a frame that does not move with the robot
    place: complex  # in the odometry's frame
    yaw: float


class News(NamedTuple):
    """What has become of a request."""

    status: Status
    why: str
    ticket: bytes | None


class Navigation:
    """Holds a goal sensor's one goal. `news` gathers each change, for whoever wants to pass it on."""

    def __init__(self, memory: Memory, *, heading: bool, patience_s: float | None) -> None:
        self.memory, self.localisation = memory, Localisation(memory)
        self.heading, self.patience_s = heading, patience_s
        self.pose: Pose | None = None
        self.goal: Target | None = None
        self.news: deque[News] = deque(maxlen=MOST_NEWS)
        self.goals = self.failures = 0  # how many have been taken up, and the failed attempts at this one
        self._offered: Request | None = None
        self._heard: Request | None = None  # last, on the topic
        self._heard_s, self._spent = -math.inf, False  # when, and whether that goal is over
        self._nearest_m, self._stalled_s = math.inf, 0.0
        self._home: complex | None = None
        self._random = np.random.default_rng()

    def offer(self, message: Message, ticket: bytes | None = None) -> None:
        """Take a `PoseStamped`. It is taken up or refused as soon as there is odometry."""
        at, ahead = message.pose.position, None
        point = at.x, at.y, getattr(at, "z", 0.0)
        if self.heading:
            rotation = rotation_matrix(message.pose.orientation)
            x, y, z = (point + (np.full(3, np.nan) if rotation is None else rotation[:, 0])).tolist()
            ahead = x, y, z
        request = Request(message.header.frame_id.lstrip("/"), point, ahead, ticket)
        if ticket is None:
            self._spent &= request == self._heard and abs(self.memory.now_s - self._heard_s) < REPEAT_S
            self._heard, self._heard_s = request, self.memory.now_s
            if self._spent:
                return
        if request != self._offered and not (self.goal and request == self.goal.fixed == self.goal.asked):
            self._withdraw("aborted", "a new goal took its place")
            self._offered = request

    def take_odometry(self, message: Message) -> None:
        """Take a `nav_msgs/Odometry`."""
        last, self.pose = self.memory.get("pose"), follow_pose(message, self.memory)
        self.localisation.take_odometry(message)
        if last and self.pose.jumped:
            self._carry_along(last, self.pose)

    def update(self, pose: Pose, roam_m: float | None) -> Target | None:
        """Return the goal as it lies now, or raise `SensorFaultError` if that cannot be known."""
        if request := self._offered:
            self._offered = None
            self._consider(request)
        pose.check()
        if self.goal:
            self._follow(self.goal)
        if not self.goal and roam_m:
            self._take_up(self._picked(self._pick(pose.place, roam_m), self._random.uniform(0, math.tau)))
        return self.goal

    def distance_m(self) -> float:
        """Return how far away the goal is, or NaN."""
        return abs(self.goal.place - self.pose.place) if self.goal and self.pose else math.nan

    def loses_patience(self, seconds: float) -> bool:
        """Count time in which the robot was free to drive. Give the goal up if it has long been no nearer."""
        self._stalled_s = self._stalled_s + seconds if self.goal or self._offered else 0.0
        if (distance_m := self.distance_m()) < self._nearest_m - PROGRESS_M:
            self._nearest_m, self._stalled_s = distance_m, 0.0
        if self.patience_s is None or self._stalled_s < self.patience_s:
            return False
        self._withdraw("aborted", why := f"the robot got no nearer for {self.patience_s:g} s")
        self._end("aborted", why)
        return True

    def end_attempt(self, *, succeeded: bool) -> None:
        """Use up a goal that was reached, or that the robot picked. Any other is tried again."""
        self.failures += 1
        if succeeded or (self.goal and not self.goal.asked):
            self._end("succeeded")

    def start_over(self) -> None:
        """Let the topic's last goal count as new, since the robot is being put back at a start."""
        self._spent = False

    def drop(self, status: Status, why: str = "", ticket: bytes | None = None) -> bool:
        """End the goal that has some ticket, or else any that was given. Return whether there was one."""
        waiting = self._offered and ticket in (None, self._offered.ticket)
        asked = self.goal and self.goal.asked
        driving = asked and ticket in (None, asked.ticket)
        if waiting:
            self._withdraw(status, why)
        if driving:
            self._end(status, why)
        return bool(waiting or driving)

    def _withdraw(self, status: Status, why: str) -> None:
        request, self._offered = self._offered, None
        self._report(request, status, why)

    def _end(self, status: Status, why: str = "") -> None:
        goal, self.goal = self.goal, None
        self._report(goal.asked if goal else None, status, why)

    def _report(self, request: Request | None, status: Status, why: str = "") -> None:
        if request:
            self.news.append(News(status, why, request.ticket))
            if request == self._heard and status != "refused":
                self._spent = status != "navigating"

    def _take_up(self, goal: Target) -> None:
        self._end("aborted", "a new goal took its place")
        self.goal, self.goals, self.failures = goal, self.goals + 1, 0
        self._nearest_m, self._stalled_s = math.inf, 0.0
        self.memory.jumps += 1
        self._report(goal.asked, "navigating")

    def _consider(self, request: Request) -> None:
        """Take up a goal, or refuse it and keep the last. One that only drifts is not new."""
        try:
            goal = self._placed(request)
        except SensorFaultError as error:
            self.memory.remark("refused", f"a goal was refused: {error}")
            self._report(request, "refused", str(error))
            return
        self.memory.remarks.pop("refused", None)
        if (
            (last := self.goal)
            and last.asked
            and last.asked.ticket == request.ticket
            and abs(goal.place - last.place) <= within_reach(self.memory, "linear")
            and abs(math.remainder(goal.yaw - last.yaw, math.tau)) <= within_reach(self.memory, "angular")
        ):
            self.goal = goal
        else:
            self._take_up(goal)

    def _placed(self, request: Request) -> Target:
        if not (found := self._locate(request)):
            ours = self.localisation.frame
            raise SensorFaultError(
                f"it is in the frame {request.frame!r}, which no transform joins to {ours!r}"
            )
        place, yaw = found
        if not abs(place.real) + abs(place.imag) < FARTHEST_M:
            raise SensorFaultError("its position is not finite")
        if math.isnan(yaw):
            raise SensorFaultError("its orientation is not a rotation")
        if self.localisation.rides_along(request.frame):  # or else the robot would chase it for ever
            return self._picked(place, yaw)._replace(asked=request)
        return Target(request, request, place, yaw)

    def _locate(self, request: Request) -> tuple[complex, float] | None:
        if (place := self.localisation.place(request.point, request.frame)) is None:
            return None
        ahead = self.localisation.place(request.ahead, request.frame) if request.ahead else None
        return place, 0.0 if ahead is None else cmath.phase(ahead - place)

    def _follow(self, goal: Target) -> None:
        """Move a goal with its frame, as a localiser corrects the odometry."""
        if not (found := self._locate(goal.fixed)):
            self._end("aborted", "the odometry changed its frame")
            return
        if (moved := abs(found[0] - goal.place)) > SLACK["linear"]:
            self.memory.jump(f"the frame {goal.fixed.frame!r} moved the goal by {moved:.2f} m")
        self.goal = goal._replace(place=found[0], yaw=found[1])

    def _picked(self, place: complex, yaw: float) -> Target:
        ahead = place + cmath.rect(1, yaw)
        facing = (ahead.real, ahead.imag, 0.0) if self.heading else None
        fixed = Request(self.localisation.frame, (place.real, place.imag, 0.0), facing)
        return Target(None, fixed, place, yaw * self.heading)

    def _pick(self, place: complex, radius_m: float) -> complex:
        """Return a random point of the disc around the start, at least half its radius from `place`."""
        self._home = place if self._home is None else self._home
        radii, turns = self._random.random((2, 64))
        points = self._home + radius_m * np.sqrt(radii) * np.exp(1j * math.tau * turns)
        return complex(points[np.argmax(np.abs(points - place) > radius_m / 2)])

    def _carry_along(self, last: Pose, pose: Pose) -> None:
        """When odometry jumps, keep the roaming ground and a goal picked in it where they were."""
        turn = cmath.rect(1, pose.yaw - last.yaw)
        if self._home is not None:
            self._home = pose.place + (self._home - last.place) * turn
        if (goal := self.goal) and not goal.asked:
            self.goal = self._picked(
                pose.place + (goal.place - last.place) * turn, goal.yaw + pose.yaw - last.yaw
            )
