"""The path from the sensors to the habit's command, as an ONNX graph. It has no state of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.brain import Brain
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.learning.colours import DIM, PALE, SPOT, TRACE
from sapience_ros.brain.learning.features import COSINE, MATCH, SINE
from sapience_ros.brain.learning.gating import DEEPEST, Gating
from sapience_ros.brain.learning.network import SOFTNESS, VARIANCE_FLOOR, Network
from sapience_ros.brain.learning.standardiser import LIMIT, Standardiser
from sapience_ros.brain.parallel_decision import ParallelDecision
from sapience_ros.brain.working_memory import WorkingMemory

OPSET = helper.make_opsetid("", 17)


class HabitGraph:
    """Each method adds the nodes of the brain's function of that name, and returns the name of its result."""

    def __init__(self, brain: Brain) -> None:
        belief, region = brain.regions["belief_network"], brain.regions["parallel_decision"]
        memory = brain.regions["working_memory"]
        assert isinstance(memory, WorkingMemory)
        assert isinstance(belief, BeliefNetwork)
        assert isinstance(region, ParallelDecision)
        if not region.habit.trainee.steps:
            raise SapienceError("this brain has no habit yet; train it for longer")
        if brain.anatomy.settings.profile == "paper" and brain.sizes.cells:
            raise SapienceError("the paper's working memory holds beliefs, which cannot be exported")
        self.anatomy, self.belief, self.region = brain.anatomy, belief, region
        self.gating = Gating(memory.gating)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self, low: Sequence[float], high: Sequence[float]) -> onnx.ModelProto:
        """Return the model. Its commands run from `low` to `high` as its levels do from -1 to 1."""
        sizes, habit, delay = self.anatomy.sizes, self.region.habit, self.belief.delay
        features, before = self.featurise("sensors"), self.featurise("last_sensors")
        action = self.encode(self.op("Gather", "last_levels", delay))
        cells, memory = self.hold("last_memory", before, action)
        state = self.state(features, self.known(self.op("Sub", features, before)), action, cells)
        for age in reversed(range(delay)):
            state = self.predict(state, self.encode(self.op("Gather", "last_levels", age)), cells)
        levels = self.decode(self.forward(habit.network, self.standardise(habit.scale, state)))
        middle, reach = np.add(high, low) / 2, np.subtract(high, low) / 2
        commands = self.op("Add", self.op("Mul", levels, reach), middle)
        results = {"levels": levels, "commands": commands, "memory": memory}
        self.nodes += [helper.make_node("Identity", [value], [name]) for name, value in results.items()]
        outputs = {"levels": [sizes.motors], "commands": [sizes.motors], "memory": [1 + DEEPEST * sizes.held]}
        inputs = {
            "sensors": [sizes.inputs],
            "last_sensors": [sizes.inputs],
            "last_levels": [delay + 1, sizes.motors],
            "last_memory": outputs["memory"],
        }
        ports = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
            for shapes in (inputs, outputs)
        )
        graph = helper.make_graph(self.nodes, "habit", next(ports), next(ports), self.constants)
        return helper.make_model_gen_version(graph, opset_imports=[OPSET], producer_name="sapience_ros")

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input is the name of a result, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"{kind}{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def _constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype({"f": np.float32, "b": np.bool_}.get(array.dtype.kind, np.int64))
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def known(self, values: str) -> str:
        """Put 0 for NaN."""
        return self.op("Where", self.op("IsNaN", values), 0.0, values)

    def part(self, values: str, start: int, end: int) -> str:
        """Take a slice."""
        return self.op("Slice", values, [start], [end])

    def equal(self, values: str, options: Any) -> str:
        """Give 1 where they are equal, and 0 elsewhere."""
        return self.op("Where", self.op("Equal", values, options), 1.0, 0.0)

    def featurise(self, sensors: str) -> str:
        """See `Features`."""
        sources, targets, kinds, counts, options = self.anatomy.states.featurise.terms
        values, sizes = self.op("Gather", sensors, sources), counts.astype(float)
        values = self.op("Where", self.op("IsInf", values), np.nan, values)
        terms = self.op("Div", values, sizes)
        if MATCH in kinds:
            shown = self.op("Floor", self.op("Sub", values, self.op("Mul", self.op("Floor", terms), sizes)))
            terms = self.op("Where", kinds == MATCH, self.equal(shown, options.astype(float)), terms)
        if SINE in kinds:
            for kind, function in ((SINE, "Sin"), (COSINE, "Cos")):
                terms = self.op("Where", kinds == kind, self.op(function, values), terms)
        features = self.op(
            "ScatterElements", np.zeros(self.anatomy.sizes.features), targets, terms, reduction="add"
        )
        for pixels, (height, width, _), spots in self.anatomy.states.featurise.images:
            found = self.find_colours(self.part(sensors, pixels.start, pixels.stop), height, width)
            features = self.op("ScatterElements", features, np.arange(spots.start, spots.stop), found)
        return features

    def find_colours(self, pixels: str, height: int, width: int) -> str:
        """See `find_colours`."""
        own = self.op("Reshape", self.op("Where", self.op("IsInf", pixels), np.nan, pixels), [-1, 3])
        others = [self.op("Gather", own, np.roll(range(3), shift), axis=1) for shift in (1, 2)]
        gaps = self.op("Sub", own, self.op("Max", *others)), self.op("Sub", self.op("Min", *others), own)
        sizes = self.op("Abs", own)
        dim = self.op("Add", self.op("Mul", self.op("ReduceMean", sizes), DIM), 1e-30)
        bright = self.op("Add", self.op("ReduceMax", sizes, axes=[1]), dim)
        shares = self.op("Div", self.op("Concat", *gaps, axis=1), bright)
        down, across = np.meshgrid(*((2 * np.arange(n) + 1) / n - 1 for n in (height, width)), indexing="ij")
        places = np.stack([np.ones(down.size), across.ravel(), down.ravel(), np.ones(down.size)])
        sums = self.op("MatMul", places, self.op("Pow", self.op("Relu", self.op("Sub", shares, PALE)), 4.0))
        weight = self.part(sums, 0, 1)
        size = self.op("Sqrt", self.op("Div", weight, float(down.size)))
        rest = self.op("Div", self.part(sums, 1, SPOT), self.op("Add", weight, TRACE))
        return self.op("Reshape", self.op("Transpose", self.op("Concat", size, rest, axis=0)), [-1])

    def hold(self, memory: str, features: str, action: str) -> tuple[str, str]:
        """See `WorkingMemory`. Return the cells, and the next memory: a count of ticks, and the takes."""
        gating, sizes = self.gating, self.anatomy.sizes
        if not gating.stripes():
            return self._constant(np.zeros(sizes.held)), memory
        ticks, takes = self.part(memory, 0, 1), self.part(memory, 1, 1 + DEEPEST * sizes.held)
        step = self.op("Concat", self.op("Sub", ticks, 1.0), features, action, axis=0)
        places, width = gating.owners.astype(int) - 1, 1 + sizes.features + sizes.action
        columns, lows, highs = (gating.bands[places] * (places >= 0)[:, None, None]).T
        values = self.op("Gather", step, columns.astype(int) % width)
        inside = self.op("And", self.op("Less", lows, values), self.op("Less", values, highs))
        # An event counts as the ticks so far, so that none opens a gate on the first.
        events = self.op("ReduceMax", self.op("Where", inside, ticks, 0.0), axes=[0])
        opened = self.op("Tile", self.op("Greater", events, 0.0), [1, DEEPEST])
        newest = self.known(self.op("Gather", step, gating.columns.astype(int) % width))
        moved = self.op("Concat", newest, self.part(takes, 0, -sizes.held), axis=0)
        takes = self.op("Where", self.op("Reshape", opened, [-1]), moved, takes)
        shown = gating.depths[places].astype(int) % DEEPEST * sizes.held + np.arange(sizes.held)
        return self.op("Gather", takes, shown), self.op("Concat", self.op("Add", ticks, 1.0), takes, axis=0)

    def state(self, features: str, change: str, action: str, cells: str) -> str:
        """See `StateSpace`."""
        return self.op("Concat", features, change, action, cells, axis=0)

    def encode(self, levels: str) -> str:
        """See `ActionCode`. Unknown levels give zeros, as at an attempt's start."""
        code = self.anatomy.actions
        parts = [self.known(self.op("Gather", levels, code.sliders))]
        for head in code.choices:
            last = code.options[head] - 1
            option = self.op("Mul", self.op("Add", self.op("Gather", levels, head), 1.0), last / 2)
            parts.append(self.equal(self.op("Round", option), np.arange(last + 1.0)))
        return self.op("Concat", *parts, axis=0)

    def decode(self, action: str) -> str:
        """See `ActionCode`. Only the motors' levels are given."""
        code, parts = self.region.habit.code, []
        for head, options in enumerate(self.anatomy.shape.motors):
            if options:
                columns = code.choices[head]
                best = self.op("ArgMax", self.part(action, columns.start, columns.stop))
                parts.append(self.op("Gather", np.linspace(-1, 1, options), best))
            else:
                parts.append(self.op("Gather", action, np.flatnonzero(code.sliders == head)))
        return self.op("Clip", self.op("Concat", *parts, axis=0), -1.0, 1.0)

    def standardise(self, scale: Standardiser, values: str) -> str:
        """See `Standardiser`."""
        standard = self.known(self.op("Mul", self.op("Sub", values, scale.mean), scale.gain))
        return self.op("Clip", standard, -LIMIT, LIMIT)

    def forward(self, network: Network, values: str) -> str:
        """See `Network`."""
        for matrix, (bias, *normalisation) in network.layers:
            values = self.op("Add", self.op("MatMul", values, matrix), bias)
            if normalisation:
                u = self.op("LayerNormalization", values, *normalisation, epsilon=float(VARIANCE_FLOOR))
                root = self.op("Sqrt", self.op("Add", self.op("Mul", u, u), SOFTNESS))
                values = self.op("Mul", self.op("Mul", u, 0.5), self.op("Add", self.op("Div", u, root), 1.0))
        return values

    def predict(self, state: str, action: str, cells: str) -> str:
        """See `WorldModel`."""
        model, count = self.belief.learner.model, self.anatomy.sizes.features
        inputs = self.op("Concat", self.standardise(model.states, state), action, axis=0)
        mean = self.part(
            self.op("Mean", *(self.forward(member, inputs) for member in model.members)), 0, count
        )
        features = self.part(state, 0, count)
        pulled = self.op(
            "Mul", self.known(self.op("Sub", model.reversion.mean, features)), model.reversion.pull
        )
        change = self.op("Sum", self.op("Mul", mean, model.changes.spread), model.changes.mean, pulled)
        return self.state(self.op("Add", features, change), change, action, cells)
