import math
import re

import numpy as np
import pytest
from body.mocks import Body, lidar, odometry, pose_of
from helpers import document, robot
from hypothesis import given, settings
from hypothesis import strategies as st

from sapience_ros import SapienceError
from sapience_ros.body.formula import Formula, Source, renamed
from sapience_ros.body.robot_file import find_robot, load_robot

SOURCES = {
    "a": Source(["x", "y"], sensor=True),
    "b": Source(["x", "y"], sensor=True),
    "one": Source(["data[2]"], sensor=True),
    "scan": Source(["0", "1", "2"], partial=True, sensor=True),
    "arm": Source(["j-1.position", "j-1.velocity", "j2.position", "j2.velocity"], sensor=True),
}
VALUES = {"a": [3, 4], "b": [0, 8], "one": [-2], "scan": [1, math.nan, 3], "arm": [1, 2, 3, 4]}
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def value(text, **changes):
    return Formula(text, SOURCES)({k: np.array([v], float) for k, v in (VALUES | changes).items()}).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1", 1),
        (" a ", 5),
        ("1\xa0+\n1", 2),
        ("one", 2),
        ("one.data[2]", -2),
        ("one * 1", -2),
        ("norm(a - b)", 5),
        ("norm(a - [3, 2 * 2])", 0),
        ("sum([a, 1] * 2)", 16),
        ("norm(a)**2", 25),
        ("-2**2 + 2**-1 + 2**3**2", 508.5),
        ("8 / 2 / 2 - 1 - 1", 0),
        ("min(a.x, 1) + max(a) + mean(b)", 9),
        ("clip(a.y, .5, 2.5e0)", 2.5),
        ("tolerance(a.x - 3, 2) + tolerance(a.x - 1, 2)", 1.1),
        ("cos(pi) + atan2(0, 1) + sqrt(4) * exp(0)", 1),
        ("a.x < 4 and not a.y <= 3 or 0", 1),
        ("max(scan) + scan.0", 4),
        ("scan", math.sqrt(10)),
        ("sum(arm.velocity) + sum(arm.j2)", 13),
        ("arm.j-1.position", 1),
        ("2 * `arm.j-1.velocity`", 4),
    ],
)
def test_a_formula_s_value(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "1 / b.x",
        "sqrt(one)",
        "exp(999)",
        "9**9**9**9",
        "scan.1 < 1",
        "not scan.1",
        "scan.1**0",
        "max(scan.1, 1)",
    ],
)
def test_what_cannot_be_worked_out_is_unknown(text):
    assert math.isnan(value(text))


def test_only_a_sensor_that_may_be_partial_is_reduced_over_what_is_known():
    assert math.isnan(value("max(a)", a=[1, math.nan]))
    assert math.isnan(value("norm(scan)", scan=[math.nan] * 3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a number or a name is missing, at the end"),
        ("a.x +", "is missing, at the end"),
        ("abs(a.z)", "a has no channel 'z'; .* at character 5: 'a.z)'"),
        ("1 + scam", "no sensor 'scam'; the nearest valid one is 'scan', at character 5"),
        ("sqr(a.x)", "the nearest valid one is 'sqrt'"),
        ("a.x^2", r"write a power as \*\*, at character 4"),
        ("0,5 * a.x", "decimal point"),
        ("min(a.x, 0,5)", "min takes 1 or 2 values, not 3"),
        ("norm(a.x, 1)", "norm takes 1 value, not 2"),
        ("a.x \N{EN DASH} 1", "write a minus as -"),
        ("2 a.x", "an operator is missing"),
        ("(a.x", "is missing, at the end"),
        ("a - b", "it gives 2 numbers; make one of them with norm"),
        ("norm(a - scan)", "2 numbers do not pair up with 3, at character 8"),
        ("0 < a.x < 1", "join two comparisons with and"),
        ("a.x == 1", "compare with < or >"),
        ("a.__class__", "has no channel"),
        ("(" * 40 + "1" + ")" * 40, "nests more than 32"),
        ("1+" * 250 + "1", "at most 500 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_pointed_at(text, message):
    with pytest.raises(ValueError, match=message.replace(")'", r"\)'")):
        value(text)


def test_inputs_cannot_grow_without_end():
    inputs = {f"i{n + 1}": f"[{', '.join([f'i{n}'] * 50)}]" for n in range(60)}
    with pytest.raises(ValueError, match=r"inputs.i2: a list has at most 4,096"):
        robot("rrbot", inputs={"i0": "joints"} | inputs)


def test_the_longest_chain_can_be_worked_out():
    assert value("+".join("1" * 250)) == 250


def grown(parts):
    operators = st.sampled_from(["+", "-", "*", " - ", "*-"])
    return (
        st.tuples(parts, operators, parts).map("".join)
        | st.tuples(st.sampled_from(["", "-", "abs", "tanh"]), parts).map(lambda p: "{}({})".format(*p))
        | st.tuples(st.sampled_from(["min", "max"]), parts, parts).map(lambda p: "{}({}, {})".format(*p))
        | parts.map("({})**2".format)
        | parts.map("({})/4".format)
    )


FORMULAS = st.recursive(st.sampled_from(["a.x", "a.y", "b.x", "2", "0.5", "1e-1"]), grown, max_leaves=8)
ROWS = st.lists(st.lists(st.floats(-2, 2), min_size=4, max_size=4), min_size=1, max_size=3)


@seeded
@given(FORMULAS, ROWS)
def test_every_row_agrees_with_python_and_survives_a_renaming(text, rows):
    a, b = np.split(np.array(rows), 2, axis=1)
    names = {"abs": abs, "min": min, "max": max, "tanh": math.tanh}
    plain = text.replace("a.", "a_").replace("b.", "b_")
    expected = [eval(plain, names | {"a_x": ax, "a_y": ay, "b_x": bx}) for ax, ay, bx, _ in rows]
    assert Formula(text, SOURCES)({"a": a, "b": b}).ravel() == pytest.approx(expected, abs=1e-9)
    swapped = renamed(
        text, lambda name: name.translate(str.maketrans("ab", "ba")) if len(name) == 3 else name
    )
    assert Formula(swapped, SOURCES)({"a": b, "b": a}).ravel() == pytest.approx(expected, abs=1e-9)


WORDS = [
    *"()[],+-*/<`.^é\n ",
    "**",
    "a",
    "a.x",
    "scan",
    "scan.1",
    "1",
    "1e999",
    "min",
    "norm",
    "not",
    " and ",
]


@seeded
@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_any_text_gives_a_number_or_one_line(text):
    try:
        assert not math.isinf(value(text))
    except ValueError as error:
        assert re.fullmatch(r".*(missing|no sensor|no channel|numbers|write|takes|join).*", str(error))  # noqa: PT017


def rewards(body, levels, **messages):
    for _ in range(12):
        body.tick(levels, **{topic: make() for topic, make in messages.items()})
    return body.seen.reward


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (1, 1),
        ("motors.linear", 0.22),
        ("norm(motors)**2", 0.22**2 + 0.75**2),
        ("action_rate", 0),
        ("twice", -0.2),
    ],
)
def test_a_reward_reads_the_commands_in_their_own_units(formula, expected):
    sensors = document()["sensors"] | {"goal": {"type": "odometry", "topic": "odom"}}
    del sensors["bumper"]
    terms = {"t": {"of": formula, "weight": 1}}
    body = Body(robot(sensors=sensors, inputs={"twice": "2 * goal.linear"}, reward={"terms": terms}))
    assert rewards(body, [1, -0.5], scan=lidar, odom=lambda: odometry(0, speed=-0.1)) == pytest.approx(
        expected
    )


def test_the_brain_gets_the_sensors_then_the_target_then_the_inputs():
    box = {"joint1": [0.5, 0.5], "joint2": [-1, -1]}
    body = Body(
        robot("rrbot", attempts={"target": box}, inputs={"error": "target - joints", "far": "norm(error)"})
    )
    body.tick(joint_states=pose_of(0.5, 1.0))
    assert body.seen.sensors.tolist() == [0.5, 1, 0.5, -1, 0, -2, 2]


def test_a_sensor_may_have_the_name_of_something_built_in():
    sensors = {"motors": document("rrbot")["sensors"]["joints"]}
    motors = document("rrbot")["motors"] | {"state": "motors"}
    terms = {"t": {"of": "motors.joint1.position", "weight": 1}}
    body = Body(robot("rrbot", sensors=sensors, motors=motors, reward={"terms": terms}))
    assert rewards(body, [0, 0], joint_states=lambda: pose_of(0.25)) == 0.25


@pytest.mark.parametrize("formula", ["min(goal.distance, 1)", "clip(goal.distance, 0, 1) + min(1, 2)"])
def test_a_formula_that_yaml_would_cut_at_its_comma_is_named(tmp_path, formula):
    text = find_robot("arena").read_text()
    (path := tmp_path / "robot.yaml").write_text(text.replace("of: bumper", f"of: {formula}"))
    with pytest.raises(SapienceError, match=r"line 21: of .* quote a formula"):
        load_robot(path)
    path.write_text(text.replace("of: bumper", f"of: '{formula}'"))
    assert load_robot(path).reward.terms["contact"].of == formula
