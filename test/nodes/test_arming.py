import pytest

from sapience_ros import SapienceError
from sapience_ros.nodes.arming import Arming, Follower, Tag
from sapience_ros.nodes.claim import LISTEN_S, Contest, locked


class Pair:
    """The two nodes of a run that was started armed. Their respawns get the same options."""

    def __init__(self, latch):
        self.latch = latch
        self.respawn_reflex()
        self.senses = Follower("run", at_start=True, respawned=False)

    def respawn_reflex(self):
        self.reflex = Arming("run", self.latch, at_start=True)

    def respawn_senses(self, *, knows=True):
        self.senses = Follower("run", at_start=True, respawned=knows)

    def tick(self, *, ready=True):
        """Return whether the robot may move on this tick."""
        if ready:
            self.senses.hear(self.reflex.tag())
        observation = Tag.parse(self.senses.tag().label())
        self.owes_a_stop = self.reflex.meet(observation)
        self.senses.hear(Tag.parse(self.reflex.tag().label()))
        return observation.armed and self.reflex.armed

    def still(self):
        return not any(self.tick() for _ in range(3))


@pytest.fixture(params=["EMERGENCY_STOP", "no such folder/EMERGENCY_STOP"], ids=["writable", "unwritable"])
def pair(tmp_path, request):
    pair = Pair(tmp_path / request.param)
    assert pair.tick()
    assert not pair.owes_a_stop
    return pair


@pytest.mark.parametrize("ready", [True, False], ids=["announced", "unannounced"])
def test_a_respawned_reflex_is_disarmed_from_its_first_tick_and_owes_a_stop(pair, ready):
    pair.respawn_reflex()
    assert not pair.tick(ready=ready)
    assert pair.owes_a_stop
    assert pair.still()
    assert pair.reflex.arm()
    assert pair.tick()


@pytest.mark.parametrize("knows", [True, False], ids=["file kept", "file lost"])
def test_a_respawned_senses_disarms(pair, knows):
    pair.respawn_senses(knows=knows)
    assert pair.still()
    assert pair.reflex.why == "senses was respawned"


def test_so_do_both_together(pair):
    pair.respawn_senses()
    pair.respawn_reflex()
    assert not pair.tick()
    assert pair.owes_a_stop
    assert pair.still()


def test_the_emergency_stop_outlasts_either_node_and_its_release_does_not_arm(pair):
    assert ("only for this run" in pair.reflex.latch()) != pair.latch.exists()
    assert pair.still()
    for respawn in (pair.respawn_reflex, pair.respawn_senses, pair.respawn_reflex):
        respawn()
        assert pair.still()
        assert not pair.reflex.arm()
    pair.reflex.release()
    assert pair.still()
    assert not pair.latch.exists()
    assert pair.reflex.arm()
    assert pair.tick()


def test_releasing_what_is_not_latched_changes_nothing(pair):
    pair.reflex.release()
    assert pair.tick()


def test_a_latch_from_an_earlier_run_or_an_early_disarm_beats_an_armed_start(tmp_path):
    early = Pair(tmp_path / "latch")
    early.reflex.disarm("that was asked for")
    assert early.still()
    early.reflex.latch()
    later = Pair(tmp_path / "latch")
    later.reflex.release()
    assert later.still()


def contest(*starts_s, linked_s=0.0):
    """Return which of some runs hold the robot at each quarter second, and which were told to stop."""
    runs = [Contest(f"run {index}", "", start_s, LISTEN_S) for index, start_s in enumerate(starts_s)]
    held, stopped = [], set()
    for now_s in (step / 4 for step in range(120)):
        live = [run for run, start_s in zip(runs, starts_s, strict=True) if start_s <= now_s and not run.lost]
        claims = [run.claim(now_s) for run in live if now_s >= linked_s]
        stopped |= {runs.index(run) for run in live for claim in claims if run.hear(claim, now_s + 0.1)}
        held.append({runs.index(run) for run in live if run.held(now_s)})
    return held, stopped


@pytest.mark.parametrize("later_s", [1.5, 2.9, 10])
def test_a_later_run_never_holds_the_robot_and_does_not_disturb_the_first(later_s):
    held, stopped = contest(0, later_s)
    assert set().union(*held) == held[-1] == {0}
    assert stopped == {1}


def test_of_two_runs_that_start_together_neither_holds_it():
    assert not any(contest(0, 0.2)[0])


def test_when_two_networks_join_both_runs_stop_and_the_older_stays():
    held, stopped = contest(0, 5, linked_s=20)
    assert (held[79], held[80], stopped) == ({0, 1}, {0}, {0, 1})


def test_a_name_is_locked_in_its_domain_until_it_is_let_go(monkeypatch, tmp_path):
    topic = str(tmp_path / "cmd_vel")
    with locked([topic], "reflex"):
        with pytest.raises(SapienceError, match="another run"), locked([f"{topic}2", topic], "reflex"):
            pass
        with monkeypatch.context() as other:
            other.setenv("ROS_DOMAIN_ID", "1")
            with locked([topic], "reflex"):
                pass
    with locked([f"{topic}2", topic], "reflex"):
        pass
