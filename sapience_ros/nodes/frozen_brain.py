"""The regions of a frozen run. They need no nodes of their own, so `senses` runs them in order."""

from __future__ import annotations

from sapience_ros.brain.behavior_memory import BehaviorMemory
from sapience_ros.brain.checkpoint.format import Checkpoint
from sapience_ros.brain.signals import Observation, Source
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.brain.wiring import BIDS, REGIONS, written_by
from sapience_ros.nodes.base import SapienceNode
from sapience_ros.nodes.goal_port import GoalPort
from sapience_ros.nodes.occupant import build_region
from sapience_ros.nodes.thrift import without_scipy
from sapience_ros.nodes.wire import Flag, Header
from sapience_ros.runs.acting import acting_brain

RECALL = "behavior_memory"
REHEARSED_TICKS = 3


def _load_kernels(checkpoint: Checkpoint) -> None:
    """Run a copy of the brain for a moment. That loads the kernels that act, and none that learn."""
    copy = acting_brain(checkpoint)
    for _ in range(REHEARSED_TICKS):
        copy.think(Observation(copy.sizes, armed=True, source=Source.DELIBERATE))


class FrozenBrain:
    """Publishes only the bids. With no deadline between the regions, the same inputs give the same bids."""

    def __init__(self, node: SapienceNode, checkpoint: Checkpoint) -> None:
        with without_scipy():
            _load_kernels(checkpoint)
        self.node, self.brain, regions = node, acting_brain(checkpoint), node.options.regions()
        for name, path in node.options.replacements().items():
            self.brain.regions[name], _ = build_region(name, path, checkpoint)
        for name in REGIONS.keys() - regions:
            self.brain.leave_out(name, keep=False)
        self._goals = None
        if isinstance(memory := self.brain.regions.get(RECALL), BehaviorMemory):
            if memory.goals.names():
                warm_up()  # a pursuit has kernels of its own
                self._goals = GoalPort(node, memory)
            else:
                self.brain.leave_out(RECALL, keep=False)
        written = {topic for region in regions for topic in written_by(region)}
        self._bids = {source: topic for source, topic in BIDS.items() if topic in written}
        for topic in (*self._bids.values(), *(["done"] if node.options.lockstep else [])):
            node.write(topic)

    def act(self, observation: Observation, header: Header) -> None:
        """Run a tick."""
        self.brain.ticks = header.tick
        bids = self.brain.think(observation)
        for source, topic in self._bids.items():
            self.node.send(topic, bids[source], header._replace(flags=Flag.NONE))
        for source, topic in self._bids.items():
            self.node.record(topic, bids[source])
        if self._goals:
            self._goals.note(observation)
        if self.node.options.lockstep:
            for region in self.node.options.regions():
                self.node.announce("done", header.tick, region)
