"""Robot files that would hang the reader, or be read as something that their writer did not mean."""

import time

import pytest

from sapience_ros import SapienceError
from sapience_ros.body.robot_file import load_robot

ARM = """\
sensors:
  joints: {type: joint_state, topic: joint_states, joints: [a, b]}
motors:
  type: joints
  topic: commands
  command: velocity
  state: joints
  joints:
    a: &j {min: -0.5, max: 0.5, upper: 1.0}
    b: B
"""


def arm(b="*j", rest=""):
    return ARM.replace("B", b) + rest


def nested(first, link):
    lines = (f"n{n}: &n{n} " + link.replace("@", ", ".join([f"*n{n - 1}"] * 9)) for n in range(1, 16))
    return f"n0: &n0 {first}\n" + "\n".join(lines)


def cameras(count, terms=0, hidden="false"):
    camera = f"{{type: image, topic: image, width: 256, height: 256, colour: true, hidden: {hidden}}}"
    sensors = "".join(f"  c{n}: {camera}\n" for n in range(count))
    reward = ", ".join(f"t{n}: {{of: c0.{196_600 + n}, weight: 1}}" for n in range(terms))
    return arm(rest=f"reward: {{terms: {{{reward}}}}}").replace("sensors:\n", "sensors:\n" + sensors)


def load(tmp_path, text):
    (path := tmp_path / "robot.yaml").write_text(text)
    return load_robot(path)


REFUSED = {
    "aliases": (nested("[x]", "[@]"), "aliases written out"),
    "merges": (nested("{x: 1}", "{<<: [@]}"), "aliases written out"),
    "long text, often": (f"a: &a {'x' * 9000}\nb: [{'*a, ' * 99}]", "aliases written out"),
    "an alias in itself": ("a: &a {<<: *a}", "line 1: .* holds itself"),
    "deep": ("[" * 50_000, "20 deep"),
    "hundreds of cameras": (cameras(300, 200), "sensors: .*at most 64"),
    "too many pixels": (cameras(60), "200,000 inputs"),
    "a pixel that is not there": (cameras(1, 20), "c0 has no channel '196608'"),
    "too many terms": (cameras(1, 300), "at most 256 terms"),
    "duplicate beside a merge": (arm("{<<: *j, max: 0.2, max: 5.0}"), 'line 10: found duplicate key "max"'),
    "duplicate in a merge": (arm("{<<: {min: 0, max: 0.2, 'max': 5}}"), 'duplicate key "max"'),
    "two merges": (arm("{<<: *j, <<: {max: 5}}"), 'duplicate key "<<"'),
    "empty upper": (arm("\n      <<: *j\n      upper:\n\n\n"), "line 12: motors.joints.b.upper is empty"),
    "empty in a merge": (arm("{<<: {lower: }, min: 0, max: 1}"), "motors.joints.b.lower is empty"),
    "empty stop zone": (arm(rest="safety:\n  stop_zone:\n"), "line 12: safety.stop_zone is empty"),
    "empty time limit": (arm(rest="reward: {time_limit_s}"), "reward.time_limit_s is empty"),
    "bool": (arm(rest="rate_hz: !!bool maybe"), "line 11: 'maybe' is not a valid bool"),
    "int": (arm(rest="rate_hz: !!int ''"), "line 11: '' is not a valid int"),
    "date": (arm(rest="rate_hz: 2024-13-45"), "line 11: '2024-13-45' is not a valid timestamp"),
    "set": (arm(rest="reward: !!set {terms}"), "line 11: .*tag"),
    "list as a key": (arm(rest="[[a], b]: 1"), "line 11: a key is one word"),
    "template": (arm(rest="rate_hz: {{ rate }}"), "line 11: a key is one word"),
    "parameters": ("/**:\n  ros__parameters:\n    rate_hz: 10", "line 2: this is a ROS parameter file"),
    "version": ("%YAML 1.9\n---\n" + arm(), "version"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_it_is_refused_quickly_in_one_line(tmp_path, text, message):
    started_s = time.process_time()
    with pytest.raises(SapienceError, match=f"robot.yaml: .*{message}") as error:
        load(tmp_path, text)
    assert time.process_time() - started_s < 2
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("b", "upper"),
    [
        ("*j", 1),
        ("{<<: *j, upper: !!float 2}", 2),
        ("{<<: *j, upper: null}", None),
        ("{<<: *j, upper: ~}", None),
        ("{<<: [{upper: }, *j], upper: 3}", 3),
    ],
)
def test_aliases_merges_and_an_explicit_null_are_read(tmp_path, b, upper):
    robot = load(tmp_path, arm(b, "safety: {stop_zone: null}\nreward:\n  terms:\n"))
    assert (robot.motors.joints["b"].max, robot.motors.joints["b"].upper) == (0.5, upper)
