"""Keeping joints within their travel, and the target of those that take positions."""

from __future__ import annotations

import math

import numpy as np

from sapience_ros.body.joints import SLACK
from sapience_ros.body.motors import LARGEST, Joints, Scale
from sapience_ros.body.readings import Reading
from sapience_ros.body.safety.guard import Guard
from sapience_ros.body.tracking import Tracking
from sapience_ros.brain.jit import Doubles

LEAD_TICKS = 3
SETTLE_S = 0.25
HOLD_S = 1.0
ASTRAY = 0.25  # rad or m beyond the lead: more than a joint sags
ANSWER_SHARE = 0.25
APPROACH_SPEED = 0.5  # rad/s or m/s, for a target that starts outside its range around home


class JointGuard(Guard):
    """Limits each command by the joints' positions, and by what was sent before."""

    def __init__(self, name: str, reading: Reading, motors: Joints, scale: Scale, period_s: float) -> None:
        super().__init__(name, reading)
        self.motors, self.scale, self.period_s = motors, scale, period_s
        self.lower, self.upper = np.transpose([joint.travel() for joint in motors.joints.values()])
        self.target: Doubles | None = None  # the last one sent, while the joints are ours
        self.speeds: Doubles = np.zeros_like(scale.low)  # at which it last moved
        self._lead = LEAD_TICKS * period_s * scale.top
        self._tracking = [Tracking(top, period_s) for top in scale.top.tolist()]
        self._tracked = self._answered = self.positions
        self._owed = np.zeros_like(scale.low)  # the way commanded since the positions last answered
        self._sound_s = -math.inf

    @property
    def positions(self) -> Doubles:
        """Each joint's last finite position, or NaN."""
        tracks = self.reading.memory
        return np.array([tracks[j].position if j in tracks else math.nan for j in self.motors.joints])

    def objection(self, now_s: float) -> str:
        if fault := super().objection(now_s):
            return fault
        for joint, age in self.reading.ages.items():
            if abs(age.heard_s - self.reading.memory[joint].unsettled_s) < SETTLE_S:
                return f"the joint {joint!r} has jumped or been silent, and its position is not yet confirmed"
        return self._astray()

    def notices(self, now_s: float) -> dict[str, str]:
        found = super().notices(now_s)
        for joint, tracking, lead in zip(self.motors.joints, self._tracking, self._lead, strict=True):
            if tracking.disagrees:
                why = "limits or ignores it"
                if self.motors.command == "position":
                    why = f"follows too slowly for a target that may lead by {lead:.2g}"
                found[f"tracking:{joint}"] = (
                    f"the joint {joint!r} moves at {tracking.share:.0%} of the commanded speed: "
                    f"it is blocked, or its controller {why}"
                )
        return found

    def track(self, command: Doubles) -> None:
        """Compare the tick that has just passed with its command."""
        before, self._tracked = self._tracked, self.positions
        if self.motors.command != "effort":
            speeds = (self._tracked - before) / self.period_s
            for tracking, told, speed in zip(self._tracking, command.tolist(), speeds.tolist(), strict=True):
                tracking.add(told, speed)

    def limit(self, command: Doubles, seconds: float) -> Doubles:
        """Return a command, to act for some time, that goes no further than the travel and can brake in time.

        A velocity joint whose reading does not answer its commands is taken to have moved all the same.
        """
        positions = low = high = self.positions
        if self.motors.command == "position":
            low = high = self.target = positions if self.target is None else self.target
        elif self.motors.command == "velocity":
            answered = ~(np.abs(positions - self._answered) <= ANSWER_SHARE * np.abs(self._owed))
            self._answered, self._owed = np.where(answered, positions, self._answered), self._owed * ~answered
            low, high = positions + self._owed.clip(max=0), positions + self._owed.clip(min=0)
        room = np.array([low - self.lower, self.upper - high]).clip(0)
        if self.motors.command == "effort":
            most = np.where(room > 0, np.inf, 0)
        else:
            lag_s = round(max(age.lag_s for age in self.reading.ages.values()), 3)
            most = np.minimum(
                room / (LEAD_TICKS * (self.period_s + lag_s)),
                np.sqrt(room * (self.scale.acceleration + 1e-12)),
            )
        command = command.clip(-most[0], most[1])
        self._owed = self._owed + command * seconds
        return command

    def advance(self, command: Doubles) -> None:
        """Move the position target for one tick. It waits for a joint that is a few ticks behind."""
        assert self.target is not None
        ahead, gain = self.target - self.positions, self.scale.acceleration * self.period_s
        self.speeds = command.clip(
            np.maximum((-self._lead - ahead) / self.period_s, self.speeds - gain).clip(max=0),
            np.minimum((self._lead - ahead) / self.period_s, self.speeds + gain).clip(min=0),
        )
        self.target = self.target + self.speeds * self.period_s

    def target_to_send(self, now_s: float) -> Doubles | None:
        """Return the position target, which at first is the pose. None if sending one could move the joints.

        Without a sound pose the last target is repeated only briefly, since a driver that restarts elsewhere
        would jump to it.
        """
        if not self.objection(now_s):
            self._sound_s = now_s
            if self.target is None:
                self.target = self.positions
        elif abs(now_s - self._sound_s) > HOLD_S:
            return None
        return self.target

    def _astray(self) -> str:
        if self.target is None:
            return ""
        errors = np.abs(self.target - self.positions)
        index = int((errors - self._lead).argmax())
        if errors[index] <= self._lead[index] + ASTRAY:
            return ""
        return (
            f"the joint {list(self.motors.joints)[index]!r} is {errors[index]:.1f} from its last target; "
            "disarm and arm again to start from where it is"
        )


class HomeGuard(JointGuard):
    """For joints with a home. It turns an offset into the target's speed, which has all the usual limits."""

    def __init__(self, name: str, reading: Reading, motors: Joints, offsets: Scale, period_s: float) -> None:
        as_speeds = {
            joint: motors.joints[joint].model_copy(update={"min": -top, "max": top, "acceleration": LARGEST})
            for joint, top in motors.top_speeds().items()
        }
        super().__init__(
            name, reading, motors, Scale(motors.model_copy(update={"joints": as_speeds})), period_s
        )
        self.homes, self._offsets = np.asarray(motors.homes()), offsets
        # A fast target could lead by more than the whole range, and then no joint would ever seem astray.
        self._lead = np.minimum(self._lead, np.maximum(offsets.high - offsets.low, ASTRAY))

    @property
    def offsets(self) -> Doubles:
        """How far the target, or else the pose, is from home."""
        return np.asarray(
            np.nan_to_num((self.positions if self.target is None else self.target) - self.homes)
        )

    def speeds_toward(self, wanted: Doubles) -> Doubles:
        """Return the speeds that take the target toward some offsets. From afar, it comes slowly."""
        offsets, top = self.offsets, self.scale.top
        if (np.abs(offsets - offsets.clip(self._offsets.low, self._offsets.high)) > SLACK).any():
            wanted, top = np.zeros_like(wanted), np.minimum(top, APPROACH_SPEED)
        return np.asarray(((wanted - offsets) / self.period_s).clip(-top, top))
