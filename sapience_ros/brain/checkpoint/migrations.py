"""Opening a checkpoint of any released format.

Formats 1 to 3 had a linear decision maker. Their tree, memories, goals and routes are kept as they are. Their
stored steps become the replay, and the networks are trained on those, with the old policy as a teacher.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network import BeliefNetwork, passes
from sapience_ros.brain.checkpoint.format import CALLER, FORMATS, Checkpoint, pack, read_checkpoint, snapshot
from sapience_ros.brain.checkpoint.old_steps import OldSteps
from sapience_ros.brain.errors import SapienceError
from sapience_ros.brain.region import Region
from sapience_ros.brain.rehearsal import Learners
from sapience_ros.brain.serial_decision import PaperDecision, SerialDecision
from sapience_ros.brain.serial_decision.paper import CRITIC
from sapience_ros.brain.signals import Cells, Floats, Trend
from sapience_ros.brain.state import Arrays
from sapience_ros.brain.wiring import REGIONS, TOPICS, region_class, written_by

# An array by which the part of a region, or of a subclass that replaced it, is known.
MARKS = {
    "belief_network": "recollection.inputs",
    "sequential_memory": "matrix",
    "serial_decision": "values.table",
    "parallel_decision": "habits.table",
}


def open_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint in a file, in the current format."""
    return migrated(read_checkpoint(path))


def migrated(old: Checkpoint) -> Checkpoint:
    """Return a checkpoint in the current format. An older one can take a minute."""
    if old.manifest.format == FORMATS[-1]:
        return old
    anatomy = Anatomy(old.manifest.shape, old.manifest.settings, old.manifest.seed)
    parts = {name: old.arrays(name) for name in old.parts}
    # A subclass's part holds all that ours does, and counts where ours has never run.
    heirs = {
        name: name.partition("@")[0] for name in parts if MARKS.get(name.partition("@")[0]) in parts[name]
    }
    ours = {region: parts[name] for name, region in heirs.items()} | {
        n: parts[n] for n in REGIONS if n in parts
    }
    regions = {name: _restored(name, anatomy, ours.get(name, {})) for name in REGIONS}
    if "serial_decision" in ours and anatomy.settings.profile != "paper":
        if "belief_network" not in ours:
            raise SapienceError("an older decision maker can be imported only with its belief network")
        learners, steps = (
            Learners.among(regions),
            OldSteps(anatomy, ours["belief_network"], ours["serial_decision"]),
        )
        teacher = _replay(learners.belief, learners.serial, steps)
        if ours["serial_decision"].get("hindsight.needed"):
            learners.serial.hindsight.take_over(learners.serial.learner.replay, teacher)
            learners.share_gating()
        learners.relearn(teacher, "Importing an older brain")
    for name in parts.keys() - {CALLER}:
        region = name.partition("@")[0]
        if region in REGIONS:
            blanks = snapshot({}, {topic: TOPICS[topic](anatomy.sizes) for topic in written_by(region)})
            fitting = {
                key: a for key, a in parts[name].items() if key in blanks and a.shape == blanks[key].shape
            }
            state = regions[region].state() if name in (*heirs, region) else {}
            parts[name] = ({} if name == region else parts[name]) | state | blanks | fitting
    manifest = old.manifest.model_copy(update={"format": FORMATS[-1]})
    return Checkpoint(manifest, {name: pack(part) for name, part in parts.items()})


def _restored(name: str, anatomy: Anatomy, old: Arrays) -> Region:
    """Return a region with each old array that it still has a use for."""
    region = region_class(name, anatomy.settings)(anatomy)
    state = region.state()
    if name == "belief_network" and old:  # format 1 has learned with every input, so none may be muted now
        state["scales.suspects"][:] = 0
    if (
        isinstance(region, PaperDecision) and old
    ):  # its tables had more rows at their end, and a squashed critic
        old = old | {
            key: old[key][: len(state[key])] for key in ("values.table", "dopamine.matrix") if key in old
        }
        old["values.table"][:, CRITIC] = 0
    kept = {key for key in state.keys() & old.keys() if state[key].shape == old[key].shape}
    lost = {
        key for key in state.keys() & old.keys() - kept if key.startswith(("kernels.", "layer.", "goals."))
    }
    region.restore(state | {key: old[key] for key in (kept | lost) - {"last_tick"}})
    return region


def _replay(belief: BeliefNetwork, serial: SerialDecision, steps: OldSteps) -> Floats:
    """Fill both replays, and return the old policy's action for each row."""
    anatomy, sizes, replay = belief.anatomy, belief.sizes, serial.learner.replay
    labels, before = np.zeros_like(replay.actions), np.zeros(sizes.features, np.float32)
    for observation, old_row in steps:
        features, action = anatomy.states.featurise(observation.sensors), anatomy.action(observation)
        trend = (
            Trend(sizes)
            if observation.gap
            else Trend(sizes, change=np.nan_to_num(features - before), action=action)
        )
        state, before = anatomy.states.state(observation, Cells(sizes), trend), features
        slots, weights = np.zeros((2, sizes.code), np.float32)
        passes.encode(belief.encoder, belief.code, observation.sensors)
        passes.write_code(anatomy.tree, belief.code, slots, weights)
        belief.keep(state, observation, linked=not observation.gap)
        row = replay.store(state, observation, None if observation.gap else action)
        levels = steps.choice(old_row, slots, weights)
        labels[row] = anatomy.actions.encode(levels[: sizes.motors])
    return labels
