"""The robot file's formulas, as the brain's imagination works them out."""

import numpy as np
import pytest
from brain.test_learning import assert_close, normal, slopes
from helpers import document, robot

from sapience_ros import Brain
from sapience_ros.brain.shapes import BodyShape
from sapience_ros.runs.fitting import Fitting
from sapience_ros.runs.folder import new_manifest
from sapience_ros.worlds.tasks import RobotTask

SMOOTH = [
    {"of": "offset", "progress": True, "weight": 10},
    {"of": "offset.x", "squared": True, "weight": -2},
    {"of": "tolerance(norm(offset - [0.1, 0.2]), 2) + mean(abs(offset) * offset.y)", "weight": 3},
    {"of": "max(offset) - min([offset / 2, 0.3]) + sum(clip(exp(offset), 0, 2)) ** 2", "weight": 1},
    {"of": "atan2(offset.x, 2) * tanh(1)", "progress": True, "weight": 1},
]


def reacher(*terms, **changes):
    return robot("reacher", reward={"terms": {f"t{at}": term for at, term in enumerate(terms)}}, **changes)


def lived(body, ticks):
    task = RobotTask(brain := Brain(body.shape()), body, 0)
    for _ in range(ticks):
        task.tick()
    return brain


@pytest.mark.parametrize("term", SMOOTH)
def test_a_term_gives_what_the_robot_was_paid_and_its_gradient(term):
    brain = lived(reacher(term), 30)
    replay, known = brain.regions["serial_decision"].learner.replay, brain.anatomy.states.known_reward
    steps = replay.steps()
    assert known(replay.states[steps + 1])[0].ravel() == pytest.approx(replay.rewards[steps], abs=1e-4)

    states, weights = normal(4, brain.sizes.state), normal(4, 1)
    known.back(known(states)[1], weights, gradient := np.zeros_like(states))
    assert_close(gradient, slopes(lambda: (known(states)[0] * weights).sum(), states, 1e-3))


def test_tests_commands_and_hidden_sensors_are_left_to_be_learned():
    sensors = document("reacher")["sensors"]
    learned = [
        {"of": "offset", "below": 0.1, "weight": 1},
        {"of": "offset.x * (offset.y > 0)", "weight": 1},
        {"of": "norm(motors)", "weight": 1},
        {"of": "secret", "weight": 1},
        {"of": "min(offset.x, 1e999)", "weight": 1},
    ]
    body = reacher(*learned, SMOOTH[0], sensors=sensors | {"secret": sensors["offset"] | {"hidden": True}})
    assert body.shape().reward == reacher(SMOOTH[0]).shape().reward != ()
    assert BodyShape.model_validate_json(body.shape().model_dump_json()) == body.shape()


def test_a_term_on_an_input_that_the_networks_see_in_another_form_is_learned():
    body = robot(reward={"terms": {"aim": {"of": "abs(goal.bearing)", "weight": -1}}})
    assert body.shape().reward
    assert not Brain(body.shape()).anatomy.states.known_reward.terms


def test_what_is_unknown_or_has_no_slope_gives_nothing():
    brain = Brain(reacher(SMOOTH[0], {"of": "sqrt(offset.x - 1)", "weight": 1}).shape())
    known, states = brain.anatomy.states.known_reward, np.zeros((2, brain.sizes.state), np.float32)
    states[0] = np.nan
    rewards, workings = known(states)
    known.back(workings, np.ones((2, 1), np.float32), gradient := np.zeros_like(states))
    assert not rewards.any()
    assert not gradient.any()


def test_an_edited_formula_is_imagined_at_once():
    old, new = (reacher({"of": "offset.x", "weight": weight}) for weight in (1, -1))
    stored = lived(old, 250).checkpoint()
    brain = Brain.from_checkpoint(Fitting(stored, old, new_manifest(new, 0)).fitted())
    learner = brain.regions["belief_network"].learner
    steps = learner.replay.steps()
    imagined = learner.model.judge(learner.replay.states[steps + 1])
    assert np.corrcoef(imagined.rewards - imagined.bonuses, learner.replay.rewards[steps])[0, 1] < -0.95
