import pytest
from helpers import small_brain

from sapience_ros.brain.signals import Observation
from sapience_ros.brain.wiring import PHASES, TOPICS, Input, read_by
from sapience_ros.nodes.schedule import COMMAND_BY, DEADLINES, Inbox, Schedule


@pytest.fixture
def brain():
    brain = small_brain()
    brain.step([0, 0])
    return brain


def signal(brain, topic, tick):
    made = TOPICS[topic](brain.sizes)
    made.data[:], made.tick = brain.signals[topic].data, tick
    return made


def begin(schedule, tick):
    observation = Observation(schedule.inbox.sizes)
    observation.tick = tick
    schedule.begin(observation)


def schedule_of(brain, name):
    schedule = Schedule(name, brain.regions[name], Inbox(brain.sizes, read_by(name), TOPICS, 1))
    schedule.phases = [phase for phase in schedule.phases if phase.method != "track"]
    return schedule


def test_the_table_is_acyclic_and_its_deadlines_leave_time():
    written = {}
    for phase in PHASES:
        assert all(
            DEADLINES[written[read.topic]] < DEADLINES[phase] < COMMAND_BY
            for read in phase.reads
            if not read.lag
        )
        assert not written.keys() & set(phase.writes)
        written |= dict.fromkeys(phase.writes, phase)


def test_a_phase_runs_once_as_soon_as_its_inputs_are_in(brain):
    schedule = schedule_of(brain, "sequential_memory")
    begin(schedule, 1)
    assert list(schedule.run(0.0)) == []
    schedule.inbox.put("likelihood", signal(brain, "likelihood", 1))
    (outputs,) = schedule.run(0.0)
    assert (outputs["history"].tick, outputs["history"].stale) == (1, False)
    assert list(schedule.run(1.0)) == []


def test_a_silent_writer_is_waited_for_three_ticks_and_again_once_heard(brain):
    schedule = schedule_of(brain, "sequential_memory")
    schedule.inbox.put("likelihood", signal(brain, "likelihood", 0))
    for tick in (1, 2, 3):
        begin(schedule, tick)
        assert list(schedule.run(0.1)) == []
        (outputs,) = schedule.run(0.5)
        assert outputs["history"].stale
        assert outputs["history"].weights[0].any()
    begin(schedule, 4)
    (outputs,) = schedule.run(0.0)
    assert not outputs["history"].weights.any()
    schedule.inbox.put("likelihood", signal(brain, "likelihood", 4))
    begin(schedule, 5)
    assert list(schedule.run(0.0)) == []


def test_nothing_is_learned_from_a_missed_tick(brain):
    schedule, links = (
        schedule_of(brain, "serial_decision"),
        brain.regions["serial_decision"].learner.replay.links,
    )
    for tick in (1, 2, 3, 5, 6, 7, 8, 9):
        begin(schedule, tick)
        schedule.observation.learning, schedule.observation.source = True, 4
        for topic in ("belief", "history", "cells", "curiosity", "model", "trend", "foresight"):
            if (topic, tick) != ("belief", 7):
                schedule.inbox.put(topic, signal(brain, topic, tick))
        list(schedule.run(1.0))
    assert links[1:8].tolist() == [1, 1, 0, 1, 0, 0, 1]  # from ticks 1, 2, 3, 5, 6, 7 and 8


def test_a_second_writer_is_noticed(brain):
    inbox = Inbox(brain.sizes, ["choice"], [], 1)
    assert [inbox.put("choice", signal(brain, "choice", tick)) for tick in (0, 1, 1, -1, 2)] == [
        0,
        0,
        1,
        0,
        1,
    ]


def test_a_signal_with_no_header_counts_as_current(brain):
    inbox = Inbox(brain.sizes, ["choice"], [], 7)
    inbox.put("choice", signal(brain, "choice", -1))
    inbox.begin(7)
    assert inbox.current("choice").active
    assert not inbox.get(Input("choice")).stale
    for tick in range(8, 12):
        inbox.begin(tick)
    assert inbox.current("choice") is None
