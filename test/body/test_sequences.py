"""The short form of `python -m benchmarks.sequences`, and proof that its judge can tell."""

import pytest

from benchmarks.sequences import RIGS, TICKS, run
from sapience_ros.body.motors import Motors
from sapience_ros.body.readings import Age
from sapience_ros.body.safety.takeover import Takeover
from sapience_ros.body.safety.travel import JointGuard
from sapience_ros.body.safety.zone import ZoneGuard


@pytest.mark.parametrize(
    ("seeds", "ticks"), [(range(600), TICKS), (range(600, 690), 80)], ids=["short", "long"]
)
def test_no_sequence_breaks_a_limit_or_moves_a_robot_that_must_be_still(seeds, ticks):
    breaches, tally = run(seeds, ticks)
    assert breaches == {}
    assert all(tally[f"moving: {kind}"] > 0.2 * tally["ticks"] / len(RIGS) for kind in RIGS)
    bans = ("blind", "disarmed", "emergency stop", "teleop stop", "protective stops")
    assert all(tally[ban] > 50 for ban in bans)


@pytest.mark.parametrize(
    ("owner", "method", "broken", "rule"),
    [
        (Motors, "ramp", lambda self, last, wanted, most: wanted, "acceleration"),
        (Age, "renew", lambda self, stamp, now_s, timeout_s: setattr(self, "heard_s", now_s), "blind"),
        (ZoneGuard, "blocks", lambda *_: False, "contact"),
        (ZoneGuard, "unseen", lambda *_: [], "cannot see"),
        (JointGuard, "target_to_send", lambda self, now_s: self.positions, "speed"),
        (Takeover, "in_charge", Takeover.drives, "teleop stop"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_judge_notices_a_broken_rule(monkeypatch, owner, method, broken, rule):
    monkeypatch.setattr(owner, method, broken)
    assert any(rule in run(range(seed, seed + 1), TICKS)[0].get(seed, "") for seed in range(600))
