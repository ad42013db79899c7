import itertools

import numpy as np
import pytest
from helpers import robot
from pydantic import ValidationError

from sapience_ros import SapienceError
from sapience_ros.worlds.simulation import build_world

pytest.importorskip("mujoco")

MODEL = """<mujoco><worldbody><geom type="plane" size="2 2 1"/><geom name="rock" size="0.3" pos="0.6 0 0.1"/>
<body name="cart" pos="0 0 0.1"><joint name="slide" type="slide" axis="0 1 0"/><geom size="0.1"/></body>
<body name="fixed" pos="0 0 0.1"><geom size="0.1"/></body>
<body name="loose" pos="0 0 0.1"><freejoint/><geom size="0.1"/></body></worldbody></mujoco>"""
BOX = {"x": [-0.5, 1], "y": [-0.5, 0.5]}
SECTIONS = {
    "sensors": {"loose": {"type": "transform", "from": "cart", "to": "loose"}},
    "motors": {
        "type": "joints",
        "topic": "go",
        "command": "velocity",
        "joints": {"slide": {"min": 0, "max": 1}},
    },
    "reward": {},
}


@pytest.fixture
def scattered(tmp_path):
    (path := tmp_path / "model.xml").write_text(MODEL)

    def world(scatter, **keys):
        simulator = {"world": "mujoco", "model": str(path), "scatter": scatter} | keys
        return build_world(robot("rrbot", simulator=simulator, **SECTIONS), 0)

    return world


def test_bodies_fill_their_box_and_keep_their_gaps_and_stay_out_of_the_scenery(scattered):
    world, seen = scattered({"fixed": BOX | {"gap_m": 0.2}, "loose": BOX | {"yaw": [0.5, 1]}}), []
    for _ in range(100):
        world.next_attempt()
        at = {name: world.data.body(name).xpos.copy() for name in ("cart", "fixed", "loose")}
        for one, other in itertools.combinations(at, 2):
            assert np.linalg.norm(at[one] - at[other]) > (0.395 if "fixed" in (one, other) else 0.195)
        assert 0.5 <= 2 * np.arcsin(world.data.body("loose").xquat[3]) <= 1
        seen += [at["fixed"], at["loose"]]
    assert np.linalg.norm(seen - world.data.geom("rock").xpos, axis=1).min() > 0.395
    assert np.min(seen, axis=0) == pytest.approx([-0.5, -0.5, 0.1], abs=0.05)
    assert np.max(seen, axis=0) == pytest.approx([1, 0.5, 0.1], abs=0.05)


def test_without_a_teleport_the_robot_stays_and_the_rest_is_scattered(scattered):
    world = scattered({"fixed": BOX | {"x": [-1, -0.5]}, "loose": BOX | {"x": [1, 2]}}, teleport=False)
    world.advance(np.array([0.5]), 0.5)
    cart, loose = world.position(), world.data.body("loose").xpos.copy()
    world.next_attempt()
    assert world.position() == cart == pytest.approx((0, 0.25), abs=0.03)
    assert np.linalg.norm(world.data.body("loose").xpos - loose) > 0.01


@pytest.mark.parametrize(
    ("scatter", "message"),
    [
        ({"lose": BOX}, "no child 'lose'; .* is 'loose'"),
        ({"cart": BOX}, "scatter.cart: the body must have a free joint, or no joint"),
        ({"loose": BOX | {"gap_m": 5}}, "scatter.loose: there is no room"),
    ],
)
def test_what_cannot_be_scattered_is_named(scattered, scatter, message):
    with pytest.raises(SapienceError, match=message):
        scattered(scatter)


def test_a_box_must_be_in_order_and_in_mujoco(scattered):
    with pytest.raises(ValidationError, match="lowest value and then the highest"):
        scattered({"loose": BOX | {"x": [1, 0]}})
    with pytest.raises(ValidationError, match="scatter is for the world mujoco"):
        scattered({"loose": BOX}, world="arena")
