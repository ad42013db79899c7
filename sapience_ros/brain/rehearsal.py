"""Learning from the stored steps, with no tick."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tqdm import trange

from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.learning.network import on_one_core
from sapience_ros.brain.parallel_decision import ParallelDecision
from sapience_ros.brain.region import Region
from sapience_ros.brain.serial_decision import SerialDecision
from sapience_ros.brain.signals import Floats, Weights
from sapience_ros.brain.working_memory import WorkingMemory

FEWEST_UPDATES, MOST_UPDATES = 300, 4000
TAUGHT_SHARE = 0.5  # of the updates; in the rest, the actor may do better than its teacher


class Learners(NamedTuple):
    """The regions that learn from stored steps."""

    belief: BeliefNetwork
    serial: SerialDecision
    parallel: ParallelDecision | None
    memory: WorkingMemory | None

    @staticmethod
    def among(regions: Mapping[str, Region]) -> Learners:
        """Return those of a brain."""
        belief, serial = regions.get("belief_network"), regions.get("serial_decision")
        if not (isinstance(belief, BeliefNetwork) and isinstance(serial, SerialDecision)):
            raise SapienceError("a replay needs belief_network and serial_decision, in the default profile")
        parallel, memory = regions.get("parallel_decision"), regions.get("working_memory")
        return Learners(
            belief,
            serial,
            parallel if isinstance(parallel, ParallelDecision) else None,
            memory if isinstance(memory, WorkingMemory) else None,
        )

    def share_gating(self) -> None:
        """Give hindsight's rule to all that the topics would bring it to."""
        if self.memory:
            for each in (self.memory, self.belief.learner.replay, self.serial.learner.replay):
                each.gating[:] = self.serial.hindsight.gating

    def rehearse(self, teacher: Floats | None = None) -> None:
        """Update the world model, pass a piece of it on, and update the decision makers and the gates."""
        belief, serial, parallel, _ = self
        with on_one_core():
            belief.update()
            if belief.learner.updates:
                belief.learner.courier.send(model := Weights(belief.sizes))
                serial.learner.courier.receive(model)
            serial.learner.update(teacher)
            serial.hindsight.update(serial.learner.replay)
            self.share_gating()
            if parallel:
                lessons = serial.lessons(parallel.habit.kept)
                parallel.habit.keep(lessons.states[0], lessons.levels[0])
                parallel.habit.update(lessons)
                parallel.agreement.forget(slice(None))  # it was measured against the teacher as it was

    def relearn(self, teacher: Floats, title: str) -> None:
        """Rehearse until the networks have taken over a policy, given its action for each stored row."""
        stored = self.serial.learner.replay.filled
        updates = min(max(stored // 2, FEWEST_UPDATES), MOST_UPDATES) * bool(stored)
        for update in trange(updates, desc=title, leave=False, disable=None):
            self.rehearse(teacher if update < TAUGHT_SHARE * updates else None)
