import os

import pytest
from graph.probe import Probe

from sapience_ros.brain.warm_up import warm_up
from sapience_ros.nodes import isolation

KEPT_DOMAINS = 5  # there are fewer domains than tests, so the oldest claims are given back


@pytest.fixture(scope="session", autouse=True)
def compiled():
    warm_up()


@pytest.fixture
def probe(monkeypatch):
    """A node in a ROS domain of its own, which the test's child processes share."""
    for name, value in isolation.private_environment().items():
        monkeypatch.setenv(name, value)
    probe = Probe(int(os.environ["ROS_DOMAIN_ID"]))
    yield probe
    probe.close()
    while len(isolation._claims) > KEPT_DOMAINS:
        isolation._claims.pop(0).close()
