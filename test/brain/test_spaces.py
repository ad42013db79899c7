import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.spaces import ActionSpace, inputs_of, parts_of

FLAT = spaces.Box(-1, 1, (2,))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-3, 3, (2,), np.int32),
        spaces.Box(0, 255, (5,), np.uint8),
        spaces.Box(-(2**63), 2**63 - 1, (1,), np.int64),
        spaces.Box(0, 2**64 - 1, (1,), np.uint64),
        spaces.Box(-np.inf, np.inf, (1,), np.int16),
        spaces.Box(-1.7e308, 1.7e308, (2,), np.float64),
        spaces.Box(-0.1, 0.3, (2, 2), np.float16),
        spaces.MultiDiscrete([3, 255], np.uint8),
        spaces.MultiBinary(3),
    ],
    ids=str,
)
def test_actions_are_in_their_space_and_give_their_levels_back(space):
    actions = ActionSpace.of(space)
    for level in (-1, 0.3, 1):
        action = actions.action(np.full(len(actions.low), level, np.float32))
        assert space.contains(action)
        assert actions.levels(action) == pytest.approx(level, abs=1e-6 if abs(level) == 1 else 0.71)
    assert space.contains(Brain.for_spaces(FLAT, space).step([0, 0]))


def test_the_largest_float_counts_as_unbounded():
    largest = np.finfo(np.float32).max
    assert ActionSpace.of(spaces.Box(-largest, largest, (1,))) == ActionSpace.of_levels(1)


@pytest.mark.parametrize("shape", [(3, 8, 10), (1, 8, 10), (2, 8, 10, 3)])
def test_an_image_with_its_channels_first_is_read_as_one_with_them_last(shape):
    (part,) = parts = tuple(parts_of(spaces.Box(0, 999, shape)))
    image = np.arange(np.prod(shape)).reshape(shape)
    last = np.moveaxis(image, 0, 2).reshape(8, 10, -1)
    assert (part.sensor.kind, part.sensor.shape) == ("image", last.shape)
    assert inputs_of(image, parts, image.size).tolist() == last.ravel().tolist()


def test_nested_observations_are_read_by_key_after_loading_too(tmp_path):
    space = spaces.Dict({"a": FLAT, "b": spaces.Tuple([spaces.Discrete(9), spaces.Dict({"c": FLAT})])})
    Brain.for_spaces(space, FLAT).save(tmp_path / "nested.brain")
    brain = Brain.load(tmp_path / "nested.brain")
    brain.step({"b": (7, {"c": [3, 4]}), "a": [1, 2]})
    assert brain.record_goal().tolist() == [1, 2, 7, 3, 4]
    brain.set_goal(brain.record_goal())
    with pytest.raises(SapienceError, match=r"observation\['b'\]\[1\]\['c'\], which is missing"):
        brain.step({"a": [1, 2], "b": (7, {})})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reward": None}, "a reward must be numbers"),
        ({"reward": np.zeros(4)}, "vector environment"),
        ({"terminated": np.zeros(1, bool)}, "vector environment"),
        ({"truncated": {}}, "True or False"),
        ({"observation": (np.zeros(2), {})}, r"reset\(\)\[0\]"),
        ({"observation": {"a": 1}}, "must be numbers"),
        ({"observation": [[1], [2, 3]]}, "must be numbers"),
        ({"executed": "left"}, "an action must be numbers"),
    ],
)
def test_a_step_of_the_wrong_types_is_refused_and_changes_nothing(arguments, message):
    brain = Brain.for_spaces(FLAT, FLAT)
    with pytest.raises(SapienceError, match=message):
        brain.step(**{"observation": [0, 0], **arguments})
    assert brain.ticks == 0


def test_a_vector_environment_is_refused_at_its_first_reward():
    envs = gymnasium.make_vec("CartPole-v1", 2)
    brain = Brain.for_spaces(envs.observation_space, envs.action_space)
    with pytest.raises(SapienceError, match="vector environment"):
        brain.step(*envs.step(brain.step(envs.reset()[0]))[:4])


@pytest.mark.parametrize("arguments", [{"seed": -1}, {"seed": None}, {"seed": 0.5}, {"delay": "2"}])
def test_a_bad_seed_or_delay_is_named(arguments):
    with pytest.raises(SapienceError, match=next(iter(arguments))):
        Brain.for_spaces(FLAT, FLAT, **arguments)
