import numpy as np
import pytest
from helpers import small_brain

from sapience_ros import Brain, SapienceError
from sapience_ros.brain.behavior_memory.routes import learn_move, new_routes
from sapience_ros.brain.behavior_memory.search import charge, cheapest


class Floor:
    """A point in a square. Reward is paid in one corner."""

    def __init__(self, ticks=1500, **settings):
        self.brain, self.place, random = (
            small_brain(motors=(0, 0), effort=0, **settings),
            np.zeros(2),
            np.random.default_rng(0),
        )
        self.brain.leave_out("serial_decision")
        action = None
        for tick in range(ticks):
            self.brain.step(self.place, float(self.place.min() > 0.7), executed=action)
            action = random.uniform(-1, 1, 2) if tick % 8 == 0 else action
            self.place = (self.place + 0.1 * action).clip(-1, 1)

    def show(self, place, name=None):
        self.brain.step(place, truncated=True)
        return self.brain.record_goal(name)

    def pursue(self, goal, start, moves=True):
        self.brain.set_goal(goal)
        self.place = np.array(start)
        for _ in range(200):
            action = self.brain.step(self.place)
            self.place = (self.place + 0.1 * moves * action).clip(-1, 1)
        return self.brain.goal_status, action.tolist()


def test_it_goes_to_a_goal_and_stops_there():
    floor = Floor()
    assert floor.pursue(floor.show([0.6, -0.5]), [-0.8, 0.8]) == ("arrived", [0, 0])
    assert floor.place == pytest.approx([0.6, -0.5], abs=0.06)
    floor.brain.set_goal(None)
    assert floor.brain.goal_status == "idle"


def test_where_routes_fail_it_tries_the_straight_way():
    floor = Floor()
    floor.brain.regions["behavior_memory"].layer.routes.levels[:] = 0  # every move now stands still
    floor.brain.learning = False
    assert floor.pursue(floor.show([0.6, -0.5]), [0.3, -0.2])[0] == "arrived"


def test_it_gives_up_when_it_makes_no_progress():
    floor = Floor(300, behavior_memory={"patience_s": 5})
    assert floor.pursue(floor.show([0.6, -0.5]), [-0.8, 0.8], moves=False) == ("gave_up", [0, 0])


def test_a_named_goal_outlasts_a_checkpoint_and_places_that_merge(tmp_path):
    floor = Floor(behavior_memory={"places": 64})
    floor.show([-0.5, -0.5], "dock")
    floor.brain.save(tmp_path / "brain")
    floor.brain = Brain.load(tmp_path / "brain")
    assert floor.pursue("dock", [0.8, 0.8])[0] == "arrived"
    assert floor.place == pytest.approx([-0.5, -0.5], abs=0.1)


def test_reward_can_pick_the_goal():
    floor = Floor()
    floor.pursue("best", [-0.8, -0.8])
    assert floor.place.min() > 0.65


def test_each_layer_runs_at_half_the_rate_of_the_one_below():
    layer, ages = Floor(64).brain.regions["behavior_memory"].layer, []
    while layer:
        ages.append(layer.age)
        layer = layer.upper
    assert ages == [64, 32, 16, 8]


def test_bad_goals_are_refused():
    brain = small_brain()
    with pytest.raises(SapienceError, match="take a step"):
        brain.record_goal()
    brain.step([0, 0])
    for name in ("", "best", "a,b", "x" * 41):
        with pytest.raises(SapienceError, match="name"):
            brain.record_goal(name)
    for goal, cause in {
        "dock": "no goal",
        "best": "paid",
        (1, 2, 3): "2 numbers",
        (np.nan,) * 2: "known",
    }.items():
        with pytest.raises(SapienceError, match=cause):
            brain.set_goal(goal)
    for number in range(64):
        brain.record_goal(f"goal {number}")
    with pytest.raises(SapienceError, match="at most 64"):
        brain.record_goal("one more")


def test_tolls_lead_round_a_shortcut_where_the_body_lingers():
    routes = new_routes(5, 2, 16)
    for path in ([0, 1, 4], [0, 2, 3, 4]):
        routes.trace[:] = -1
        for place in path:
            learn_move(routes, place, np.zeros(2, np.float32), False, False)
    tolls, costs = np.zeros((2, 5), np.float32)
    cheapest(routes, tolls, 4, costs)
    assert costs[1] < costs[2]
    beside_1 = np.array([50, 0, 50, 50, 50], np.float32)
    assert [charge(tolls, beside_1, 2.0) for _ in range(2)] == [True, False]
    cheapest(routes, tolls, 4, costs)
    assert costs[2] < costs[0] < costs[1]
    cheapest(routes, tolls, 2, costs)
    assert np.isinf(costs).tolist() == [False, True, False, True, True]
