import io
import shutil
import struct

import numpy as np
import pytest
from helpers import robot, sizes_of
from tensorboardX.proto.event_pb2 import Event

from benchmarks.verdicts import FAULTS, PLANTED_TICKS, Fault, train_with, verdicts_over_time
from sapience_ros.body.senses import Senses
from sapience_ros.brain.signals import Executed, Source
from sapience_ros.cli import plots
from sapience_ros.cli.causes import find_causes
from sapience_ros.cli.evaluation import interval
from sapience_ros.cli.progress import progress
from sapience_ros.cli.verdict import verdict_of
from sapience_ros.runs.eras import note_reward
from sapience_ros.runs.folder import RunFolder
from sapience_ros.runs.journal import ATTEMPTS, Journal, read_journal
from sapience_ros.runs.watch import ENDINGS, TASK, Watch
from sapience_ros.worlds.drivers import DriverTask, demonstrator
from sapience_ros.worlds.simulation import build_world

IDLE = {
    "brain": {
        "effort": 0,
        "belief_network": {"capacity": 0.1},
        "behavior_memory": {"places": 64, "layers": 1},
    }
}
ODD = "_<i>$a^^$"


def keys(journal):
    return [cause.key for cause in find_causes(journal, 10)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    terms = {ODD: {"of": "offset", "progress": True, "weight": 10}, "tick": {"of": "1", "weight": -0.5}}
    folder = RunFolder(tmp_path_factory.mktemp("run"))
    train_with(Fault("reacher", IDLE | {"reward.terms": terms, "reward.time_limit_s": 2}), folder, 600)
    return folder


@pytest.mark.parametrize("key", FAULTS)
def test_a_planted_cause_is_named(key, tmp_path):
    fault = FAULTS[key]
    ticks = PLANTED_TICKS if key == "no_effect" else 600
    train_with(fault._replace(changes=fault.changes | IDLE), folder := RunFolder(tmp_path), ticks)
    verdict = verdict_of(folder.journal, 10)
    assert (verdict.state, verdict.causes[0].key) == ("stuck", key)


def test_late_ticks_or_dropped_updates_mean_a_slow_computer(tmp_path):
    body = robot("reacher")
    readings = build_world(body, 0).readings()
    for name, late_every in (("late", 4), ("timely", 50)):
        senses, now_s = Senses(body, sizes_of(body)), 0.0
        watch = Watch(Journal(tmp_path / name), senses)
        for tick in range(200):
            now_s += 0.1 if tick % late_every else 0.25
            for topic, message in readings.items():
                senses.receive(topic, message, now_s)
            observation = senses.observe(Executed(senses.sizes, source=Source.DELIBERATE), now_s)
            observation.tick = tick
            watch.note(observation)
    assert (keys(tmp_path / "late"), keys(tmp_path / "timely")) == (["slow_computer"], [])
    for tick in (50, 150):
        Journal(tmp_path / "timely").append("health.serial_decision", tick, {"share of updates dropped": 0.8})
    assert keys(tmp_path / "timely") == ["slow_computer"]


def test_neither_a_new_brain_nor_a_skilled_driver_raises_an_alarm(run, tmp_path):
    assert [(verdict.state, verdict.causes) for verdict in verdicts_over_time(run, 10)] == [
        ("learning", [])
    ] * 6
    task = DriverTask(demonstrator, robot(), 0)
    watch = Watch(Journal(tmp_path), task.simulation.senses)
    for tick in range(900):
        (observation := task.tick()[0]).tick = tick
        watch.note(observation)
    assert {ending["term"] for ending in read_journal(tmp_path, ENDINGS)} == {"arrival"}
    assert keys(tmp_path) == []


def test_the_terms_add_up_to_the_reward(run):
    for task, block in zip(
        *(read_journal(run.journal, topic) for topic in (TASK, "observation")), strict=True
    ):
        assert task["terms"]["tick"] == [-0.5, 0]
        paid = task["steps"] * sum(mean for mean, _ in task["terms"].values())
        assert paid == pytest.approx(100 * block["reward"], rel=1e-4)


def journal_of(path, returns, outcomes, ticks=100, taught=0):
    journal, noise = Journal(path), np.random.default_rng(0).normal(0, 0.3, len(returns))
    for number, (paid, outcome) in enumerate(zip(returns + noise, outcomes, strict=True), 1):
        journal.append(ATTEMPTS, number * ticks, {"reward": paid, "outcome": outcome, "taught": taught})
    for tick in range(100, len(returns) * ticks + 1, 100):
        journal.append("observation", tick, {"reward": 0, "learning": 1})
        journal.append("executed", tick, {"deliberate": 1 - taught, "habit": 0, "teleop": taught})
    return path


RISE = list(np.linspace(0, 10, 30))


@pytest.mark.parametrize(
    ("returns", "outcomes", "ticks", "state"),
    [
        ([0] * 60, [-1] * 60, 100, "learning"),
        ([0] * 60, [-1] * 60, 200, "stuck"),
        (RISE, [-1] * 20 + [1] * 10, 1000, "learning"),
        (RISE + [10] * 60, [-1] * 30 + [1] * 60, 100, "learned"),
        (RISE + [10] * 60, [0] * 90, 100, "learned"),
        (RISE + [10] * 60, [-1, 1] * 45, 200, "stuck"),
        (RISE + [10] * 60, [-1] * 90, 200, "stuck"),
        (RISE + [0] * 12, [1] * 30 + [-1] * 12, 100, "stuck"),
    ],
)
def test_the_verdict_follows_the_attempts(tmp_path, returns, outcomes, ticks, state):
    assert verdict_of(journal_of(tmp_path, returns, outcomes, ticks), 10).state == state


def test_a_person_s_successes_are_not_the_brain_s(tmp_path):
    state, reason, _ = verdict_of(journal_of(tmp_path, RISE, [1] * 30, 500, taught=1), 10)
    assert (state, "only been taught" in reason) == ("learning", True)


def test_a_new_reward_is_judged_afresh(tmp_path):
    journal_of(tmp_path, RISE, [1] * 30)
    note_reward(tmp_path, 0, "one")
    assert verdict_of(tmp_path, 10).state == "learned"
    note_reward(tmp_path, 2500, "another")
    assert verdict_of(tmp_path, 10).state == "learning"


def test_frozen_and_taught_spans_are_found_but_being_disarmed_is_neither(tmp_path):
    for block, (learning, armed, teleop) in enumerate(
        [(0, 0, 0), (1, 1, 0.4), (0, 1, 0), (0, 1, 0), (1, 1, 0)], 1
    ):
        Journal(tmp_path).append("observation", 100 * block, {"learning": learning, "armed": armed})
        Journal(tmp_path).append("executed", 100 * block, {"teleop": teleop})
    assert list(plots.spans(tmp_path)) == [("frozen", 200, 400), ("taught", 100, 200)]


def test_empty_panels_are_left_out(run, tmp_path):
    assert plots.progress_figure(tmp_path) is plots.regions_figure(tmp_path) is None
    panels = {axes.get_title(): axes for axes in plots.progress_figure(run.journal).axes}
    assert not any("Successes" in title or "Why attempts" in title for title in panels)  # all timed out
    assert [t.get_text() for t in panels["Reward a tick, by term"].get_legend().get_texts()] == ["tick", ODD]
    titles = [axes.get_title() for axes in plots.regions_figure(run.journal).axes]
    assert "Exploration" in titles
    assert not any("goal" in title or "oldest input" in title for title in titles)


def test_the_page_opens_with_the_verdict_and_names_stay_text(sapience, run, tmp_path):
    counts, verdict, *_ = sapience("report", run.path, "--out", "page.html").splitlines()
    assert counts.startswith("600 ticks and ")
    assert verdict == "Learning. It is too early to tell how well."
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.index("<strong>Learning.</strong>") < page.index("<img")
    assert "<td>_&lt;i&gt;$a^^$</td>" in page
    assert "<td>time limit (failure)</td><td>28</td><td>20</td>" in page

    shutil.copytree(run.path, tmp_path / ODD)
    assert list(sapience("report", run.path, ODD, "--json")) == [str(run.path), ODD]
    page = (tmp_path / "comparison.html").read_text("utf-8")
    assert (page.count("<strong>Learning."), page.count("<img"), page.count("<i>")) == (2, 1, 0)


def test_scalars_go_to_tensorboard_once(sapience, run):
    sapience("tensorboard", run.path)
    sapience("tensorboard", run.path)
    (path,) = (run.path / "tensorboard").iterdir()
    file, scalars = io.BytesIO(path.read_bytes()), {}
    while head := file.read(12):  # a length and its checksum, then an event and its checksum
        event = Event.FromString(file.read(struct.unpack("<QI", head)[0] + 4)[:-4])
        for value in event.summary.value:
            scalars.setdefault(value.tag, []).append((event.step, value.simple_value))
    assert scalars["terms/tick"] == [(tick, -0.5) for tick in range(100, 700, 100)]
    returns = [(row["tick"], row["reward"]) for row in read_journal(run.journal, ATTEMPTS)]
    np.testing.assert_allclose(scalars["attempts/reward"], returns, rtol=1e-6)


def test_pins_from_the_command_line(sapience, run, tmp_path):
    shutil.copytree(run.path, tmp_path / "run")
    sapience("pin", "run", "good", "--checkpoint", "best")
    assert "left-at-600" in sapience("restore", "run", "good")
    names = [line.split()[0] for line in sapience("checkpoints", "run").splitlines()]
    assert names == ["600", "601", "best", "good", "left-at-600"]
    assert sapience("eval", "run", "--checkpoint", "good", "--attempts", 1, "--json")["brain"]["failed"] == 1
    assert "no checkpoint 'bad'" in sapience("eval", "run", "--checkpoint", "bad")
    RunFolder("run").freeze.touch()
    assert "to train it, delete" in sapience("train", "reacher", "--out", "run")


@pytest.mark.parametrize(
    ("succeeded", "attempts", "expected"),  # worked from the roots of (p - s/n)² = z² p (1 - p) / n
    [(0, 20, [0, 0.161]), (18, 20, [0.699, 0.972]), (1, 1, [0.207, 1]), (50, 100, [0.404, 0.596])],
)
def test_the_interval_is_wilson_s(succeeded, attempts, expected):
    assert interval(succeeded, attempts) == expected


def test_a_redirected_log_gets_a_line_a_minute(monkeypatch, capsys):
    seconds = [0.0]
    monkeypatch.setattr("tqdm.std.time", lambda: seconds[0])
    with progress("learning", 3000, "tick") as bar:
        for _ in range(3000):
            seconds[0] += 0.0625
            bar.update()
    lines = [line for line in capsys.readouterr().err.splitlines() if line.strip()]
    assert [line.split()[1] for line in lines] == ["960/3000", "1920/3000", "2880/3000", "3000/3000"]
