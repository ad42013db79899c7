from sapience_ros.nodes.clocks import Stamps, offset_problem
from sapience_ros.nodes.notices import Notices
from sapience_ros.nodes.pulse import Pulse


def test_a_lasting_warning_is_logged_at_once_and_then_once_a_minute():
    notices = Notices()
    logged = [second for second in range(130) if notices.put("scan", f"it is {second}.5 s old", second)]
    assert logged == [0, 60, 120]
    assert notices.standing(130) == ["it is 129.5 s old"]
    assert notices.standing(132) == []
    assert notices.put("scan", "it is 1 s old", 133)


def test_a_new_cause_under_an_old_key_is_logged_within_five_seconds():
    notices = Notices()
    texts = ["joint1 is NaN"] + ["joint2 is NaN"] * 4
    logged = [text for second, text in enumerate(texts) if notices.put("joints", text, second)]
    assert logged == texts[:2]


def test_stamps_are_judged_by_each_topic_s_freshest():
    stamps = Stamps()
    for now_s, delay_s in ((100, 0.9), (101, 0.2)):
        stamps.note("scan", now_s - delay_s, now_s)
        stamps.note("odom", now_s - 0.7, now_s)
        stamps.note("bumper", 0, now_s)
    problems = {topic: offset_problem(topic, age_s)[:28] for topic, age_s in stamps.take().items()}
    assert problems == {"scan": "", "odom": "odom is stamped 0.7 s behind"}
    assert stamps.take() == {}


def test_a_silent_region_is_named_within_three_seconds():
    pulse, said = Pulse(["working_memory", "serial_decision"], 0.1, 0), []
    for second in range(1, 9):
        pulse.hear("working_memory", second)
        if second <= 3 or second == 8:
            pulse.hear("serial_decision", second)
        said.append(pulse.notices(second, second).get("regions", "").rpartition(": ")[2])
    assert said == ["", "", "", "", "", "serial_decision", "serial_decision", ""]


def test_a_clock_that_is_absent_paused_or_jumping_is_named():
    pulse = Pulse([], 0.1, 0)
    assert "nothing arrives on /clock" in pulse.notices(0, 2)["clock"]
    assert pulse.notices(7, 3) == pulse.notices(7, 4) == {}
    assert "paused" in pulse.notices(7, 5)["clock"]
    for clock_s in (7, 7.1, 7.25):
        pulse.tick(clock_s)
    assert pulse.notices(7.25, 6) == {}
    pulse.tick(7.55)
    assert "0.30 s apart" in pulse.notices(7.55, 7)["gap"]
    pulse.tick(1)
    assert "jumped back" in pulse.notices(1, 8)["gap"]
    assert pulse.notices(2, 9) == {}
