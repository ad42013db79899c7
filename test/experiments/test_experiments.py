"""The quick form of each experiment must show what the full one claims."""

import io

import pytest

from sapience_ros.experiments.catalogue import EXPERIMENTS, as_markdown
from sapience_ros.experiments.memory_tasks import TMaze
from sapience_ros.experiments.trial import Plan
from sapience_ros.experiments.working_memory import accuracy


def figures(name):
    table, figure = EXPERIMENTS[name](Plan(quick=True))
    figure.savefig(io.BytesIO(), dpi=20)
    assert len(as_markdown(table).splitlines()) == len(table) + 2
    return table


def column(table, name):
    return {row: values[name] for row, values in table.items() if name in values}


def test_dopamine():
    table = figures("dopamine")
    cue, due = column(table, "at the cue"), column(table, "when the reward is due")
    for model in ("TD", "PVLV"):
        assert abs(cue[f"{model}, unpredicted"]) < 0.1 < 0.3 < cue[f"{model}, predicted"]
        traces = [due[f"{model}, {kind}"] for kind in ("unpredicted", "predicted", "omitted")]
        assert traces == pytest.approx([1, 0, -1], abs=0.2)


def test_conditioning():
    table = figures("conditioning")
    value, control, cue = (column(table, name) for name in ("cue's value", "control", "at the cue"))
    assert value["acquisition"] > 0.9
    for name in ("extinction", "blocking", "conditioned inhibition"):
        assert value[name] < control[name] - 0.3
    assert cue["variable delay, PVLV"] > cue["variable delay, TD"]
    assert abs(cue["chain, PVLV"]) < 0.05 < 0.3 < cue["chain, TD"]


def test_bees():
    table = figures("bees")
    assert 0.73 <= table["bee"]["blue while constant"] <= 0.85
    assert table["bee"]["blue after the swap"] < 0.3
    assert table["no learning"]["blue while constant"] == pytest.approx(0.5, abs=0.07)
    assert table["mean of 8 µl"]["variable"] > table["mean of 1 µl"]["variable"] + 0.1


def test_sequence():
    right = column(figures("sequence"), "right")
    assert right["melody, 1 tap"] < 0.7 < 0.99 < right["melody, 4 taps"]
    assert right["noise, with the prior"] > right["noise, without"]
    assert right["dropped frames, with the prior"] > 0.9 > 0.6 > right["dropped frames, without"]


@pytest.mark.long
def test_the_t_maze_is_learned():
    assert accuracy(TMaze(), 5000, seed=1000, trials=40) > 0.94


@pytest.mark.long
def test_working_memory():
    correct = column(figures("working-memory"), "correct")
    for task in ("T-maze", "Store-Ignore-Recall"):
        assert correct[f"{task}, cells off"] < 0.7 < 0.94 < correct[f"{task}, default"]


@pytest.mark.long
def test_habit():
    table = figures("habit")
    habit, without = table["with the habit"], table["without"]
    assert habit["habit drove"] > 0.8
    assert min(habit["reward"], table["teacher killed"]["reward"]) > 0.95 * without["reward"] > 0.9
    assert table["just after the reversal"]["habit drove"] < 0.5
    assert table["reversed, and told so"]["reward"] > 0.9


@pytest.mark.long
def test_curiosity():
    table = figures("curiosity")
    assert table["default"]["coverage"] > 2 * table["random walk"]["coverage"]
    assert table["default"]["model's error"] < table["random walk"]["model's error"]
    watched = column(table, "time by the screen")
    assert watched["default, beside noise"] < watched["information gain, beside noise"]


def test_hierarchy():
    right = list(column(figures("hierarchy"), "right").values())
    assert all(ours > baseline + 0.15 for ours, baseline in zip(right[::2], right[1::2], strict=True))


@pytest.mark.long
def test_ablation():
    returns = column(figures("ablation"), "Pendulum")
    assert returns["default"] > -400 > -800 > returns["no belief_network"]


def test_maze():
    table = figures("maze")
    reached = column(table, "reached")
    assert (
        reached["from above, 4 layers"]
        >= 0.95
        > reached["from above, 1 layer"]
        > reached["from above, random walk"]
    )
    assert table["from above, 4 layers"]["path over shortest"] <= 1.5


@pytest.mark.parametrize(("name", "row"), [("homing", "lidar and odometry"), ("posing", "after babbling")])
def test_going_there_again(name, row):
    ended = column(figures(name), "ended there")
    assert ended["random walk"] < 0.3 < 0.8 <= ended[row]


def test_speed_accuracy():
    table = figures("speed-accuracy")
    assert max(column(table, "largest gap to theory, %").values()) < 1
    assert column(table, "best R") == {"both": 5, "one nerve": 2}


def test_bumps_and_trails():
    different, identical = figures("bumps-and-trails").values()
    assert different["both"] == pytest.approx(different["bumps alone"] + different["trail alone"], rel=0.01)
    assert different["both"] < identical["both"]


def test_local_control():
    local, deaf, _ = figures("local-control").values()
    assert local["units that a kick reaches"] == 3 < deaf["units that a kick reaches"]
    assert local["cost a unit, 1,000 units"] == pytest.approx(local["cost a unit, 10 units"], rel=0.05)


@pytest.mark.long
def test_delay():
    table = figures("delay")
    assert column(table, "solved") == {"Pendulum, estimated": "1 of 1", "Pendulum, off": "0 of 1"}
    assert table["estimate, 0 to 500 ms"]["worst error, ticks"] <= 1


def test_pushes():
    close = column(figures("pushes"), "time close")
    assert close["both"] > max(close["reflex alone"], close["brain alone"])
