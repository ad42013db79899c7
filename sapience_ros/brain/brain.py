"""The whole brain in one process, with no ROS."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.checkpoint import (
    Checkpoint,
    Manifest,
    pack,
    read_checkpoint,
    snapshot,
    write_checkpoint,
)
from sapience_ros.brain.errors import SapienceError, explain
from sapience_ros.brain.jit import Doubles
from sapience_ros.brain.priority import arbitrate, report
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape
from sapience_ros.brain.signals import LARGEST, Executed, Floats, MotorCommand, Observation, Source
from sapience_ros.brain.spaces import ActionSpace, sensor_shape
from sapience_ros.brain.wiring import (
    BIDS,
    PHASES,
    REGIONS,
    TOPICS,
    restore_signals,
    run_phase,
    written_by,
)

if TYPE_CHECKING:
    from gymnasium import Space

_CALLER = "caller"  # the part that holds what `step` last returned


class Brain:
    """Runs the wiring table's phases in order, once a tick.

    Set `learning` to False to freeze it: it then neither learns nor explores.
    """

    def __init__(
        self,
        shape: BodyShape,
        settings: Settings | None = None,
        seed: int = 0,
        actions: ActionSpace | None = None,
    ) -> None:
        self.anatomy = Anatomy(shape, settings or Settings(), seed)
        self.sizes = self.anatomy.sizes
        self.actions = actions or ActionSpace.of_levels(len(shape.motors))
        self.regions = {name: kind(self.anatomy) for name, kind in REGIONS.items()}
        self.signals: dict[str, Any] = {topic: kind(self.sizes) for topic, kind in TOPICS.items()}
        self.ticks = 0
        self.learning = True

    @classmethod
    def for_spaces(
        cls,
        observation_space: Space[Any],
        action_space: Space[Any],
        seed: int = 0,
        settings: Settings | Mapping[str, Any] | None = None,
    ) -> Brain:
        """Return a new brain for Gymnasium spaces. `settings` is like a robot file's `brain` section."""
        try:
            actions = ActionSpace.of(action_space)
            shape = BodyShape(sensors=(sensor_shape(observation_space),), motors=actions.motors())
            return cls(shape, Settings.model_validate(settings or {}), seed, actions)
        except ValidationError as error:
            raise SapienceError(explain(error, Settings)) from None

    def step(
        self,
        observation: ArrayLike,
        reward: float = 0.0,
        terminated: bool = False,
        truncated: bool = False,
        executed: ArrayLike | None = None,
    ) -> Any:
        """Learn from what the previous action earned, and return the next action.

        On an episode's last observation the returned action is unused, and the next call starts a new
        episode. `executed` is the action that was really carried out, if not the one returned. An input
        that is not finite counts as unknown.
        """
        if not abs(reward) < LARGEST:
            raise SapienceError(f"a reward is a finite number under {LARGEST:g}, not {reward}")
        last: Executed = self.signals["executed"]
        seen = Observation(
            self.sizes,
            sensors=self._sensors(observation),
            reward=reward,
            terminated=terminated,
            truncated=truncated,
            gap=last.source == Source.STOP,
        )
        report(last, seen)
        if executed is not None:
            levels = self.actions.levels(executed)
            if not np.array_equal(levels, self.actions.levels(self.actions.action(last.levels))):
                seen.source, seen.levels, seen.physical = Source.TELEOP, levels, levels
        bids = self.think(seen)
        winner = arbitrate(self.sizes, {} if seen.ends_episode else bids)
        if winner.source == Source.STOP and not seen.ends_episode:  # it has learned nothing yet
            winner.source = Source.DELIBERATE
        self.signals["executed"] = winner
        return self.actions.action(winner.levels)

    def think(self, observation: Observation) -> dict[Source, MotorCommand]:
        """Run one tick and return the bids for the motors. The caller reports what it executed."""
        observation.tick, observation.learning = self.ticks, self.learning
        self.signals["observation"] = observation
        by_lag = self.signals, self.signals.copy()
        for phase in PHASES:
            inputs = [observation, *(by_lag[lag][topic] for topic, lag in phase.reads)]
            self.signals.update(run_phase(phase, self.regions[phase.region], inputs))
        self.ticks += 1
        return {source: self.signals[topic] for source, topic in BIDS.items()}

    def predict(self, observation: ArrayLike, action: ArrayLike) -> Floats:
        """Return the observation, flattened, that the world model expects after an action."""
        network = self.regions["belief_network"]
        if not isinstance(network, BeliefNetwork) or network.imagination is None:
            raise SapienceError("this brain has no world model: it needs a few numeric inputs, and no image")
        sensors = self._sensors(observation).astype(np.float32)
        return network.imagination.predict(sensors, self.actions.levels(action))

    def _sensors(self, observation: ArrayLike) -> Doubles:
        sensors = np.asarray(observation, np.float64).ravel()
        if sensors.size != self.sizes.inputs:
            raise SapienceError(f"an observation is {self.sizes.inputs} numbers, not {sensors.size}")
        return np.where(np.abs(sensors) < LARGEST, sensors, math.nan)

    def interrupt(self) -> None:
        """Make the next `step` start a new episode, as when the environment is reset midway."""
        self.signals["executed"] = Executed(self.sizes)

    def manifest(self) -> Manifest:
        """Return what it takes to build a brain like this one."""
        return Manifest(
            ticks=self.ticks,
            seed=self.anatomy.seed,
            shape=self.anatomy.shape,
            settings=self.anatomy.settings,
            actions=self.actions,
            learning=self.learning,
        )

    def checkpoint(self) -> Checkpoint:
        """Return a copy of everything."""
        parts = {
            name: pack(snapshot(region.state(), {t: self.signals[t] for t in written_by(name)}))
            for name, region in self.regions.items()
        }
        parts[_CALLER] = pack(snapshot({}, {"executed": self.signals["executed"]}))
        return Checkpoint(self.manifest(), parts)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one file, from which `load` carries on exactly."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_checkpoint(Path(path), self.checkpoint())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Brain:
        """Return the brain in a file that `save` or a run wrote."""
        return cls.from_checkpoint(read_checkpoint(Path(path)))

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Brain:
        """Return the brain in a checkpoint. A region that has never run starts afresh."""
        manifest = checkpoint.manifest
        brain = cls(manifest.shape, manifest.settings, manifest.seed, manifest.actions)
        brain.ticks, brain.learning = manifest.ticks, manifest.learning
        for name, region in brain.regions.items():
            if name in checkpoint.parts:
                region.restore(checkpoint.arrays(name))
        restore_signals(checkpoint, brain.signals)
        if _CALLER in checkpoint.parts:
            checkpoint.restore_signal(_CALLER, "executed", brain.signals["executed"])
        return brain
