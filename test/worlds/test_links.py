import numpy as np
import pytest
from helpers import robot

from sapience_ros.body.simulator import LinkSettings
from sapience_ros.worlds.linked import Linked
from sapience_ros.worlds.links import Link, quantise
from sapience_ros.worlds.simulation import build_world


def linked(**links):
    return Linked(build_world(robot("reacher", simulator={"world": "reacher", **links}), 0))


def test_a_link_is_late_lossy_and_in_order():
    link = Link(LinkSettings(delay_s=0.3, jitter_s=0.05, loss=0.2), np.random.default_rng(0))
    for sent_s in np.arange(1000) / 10:
        link.send(sent_s, sent_s)
    arrived_s, sent_s = np.transpose(link.arrivals(200))
    assert len(sent_s) == pytest.approx(800, abs=40)
    assert (np.diff(sent_s) > 0).all()
    assert [(arrived_s - sent_s).min(), (arrived_s - sent_s).max()] == pytest.approx([0.25, 0.35], abs=0.005)


def test_the_quantiser_gives_the_middles_of_its_bins():
    assert quantise([-9, -0.4, 0.1, 1], -1, 1, 2).tolist() == [-0.75, -0.25, 0.25, 0.75]


def test_a_late_command_acts_from_when_it_lands():
    world = linked(commands={"delay_s": 0.25, "bits": 1})
    start = world.world.angles
    for _ in range(4):
        world.advance(np.array([1.0, -0.1]), 0.1)
    assert world.world.angles - start == pytest.approx([0.075, -0.075])


def test_readings_come_late_and_coarse():
    world, heard, true = linked(readings={"delay_s": 0.2, "bits": 6}), [], []
    for _ in range(8):
        heard.append(world.readings()["joint_states"].position[0])
        true.append(world.world.angles[0])
        world.advance(np.ones(2), 0.1)
    assert heard[2:] == pytest.approx(true[:-2], abs=0.02)
    assert heard[2:] != pytest.approx(true[:-2], abs=1e-4)
