"""Learning from the stored steps, with no tick."""

from __future__ import annotations

from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.serial_decision import SerialDecision
from sapience_ros.brain.signals import Floats, Weights


def rehearse(belief: BeliefNetwork, serial: SerialDecision, teacher: Floats | None = None) -> None:
    """Update the world model, pass a piece of it on, and update the actor and the critic."""
    belief.update()
    if belief.learner.updates:
        belief.learner.courier.send(model := Weights(belief.sizes))
        serial.learner.courier.receive(model)
    serial.learner.update(teacher)
