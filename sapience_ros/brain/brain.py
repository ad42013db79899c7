"""The whole brain in one process, with no ROS."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.behavior_memory import BehaviorMemory, Status
from sapience_ros.brain.belief_network import BeliefNetwork
from sapience_ros.brain.checkpoint.format import (
    CALLER,
    Checkpoint,
    Manifest,
    pack,
    snapshot,
    write_checkpoint,
)
from sapience_ros.brain.checkpoint.migrations import open_checkpoint
from sapience_ros.brain.errors import SapienceError, explain, nearest
from sapience_ros.brain.learning.network import on_one_core
from sapience_ros.brain.priority import arbitrate, report
from sapience_ros.brain.rehearsal import Learners
from sapience_ros.brain.serial_decision.actor_critic import FEWEST_STEPS
from sapience_ros.brain.settings import Settings
from sapience_ros.brain.shapes import BodyShape
from sapience_ros.brain.signals import Executed, Floats, MotorCommand, Observation, Source
from sapience_ros.brain.spaces import ActionSpace, Part, flag_in, inputs_of, parts_of, reward_in
from sapience_ros.brain.wiring import (
    BIDS,
    PHASES,
    REGIONS,
    TOPICS,
    region_class,
    restore_signals,
    run_phase,
    written_by,
)

if TYPE_CHECKING:
    from gymnasium import Space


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
        observations: tuple[Part, ...] = (),
    ) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise SapienceError(f"seed: it is a whole number from 0 up, not {seed!r}")
        self.anatomy = Anatomy(shape, settings or Settings(), int(seed))
        self.observations = observations
        self.sizes = self.anatomy.sizes
        self.actions = actions or ActionSpace.of_levels(len(shape.motors))
        self.regions = {name: region_class(name, self.anatomy.settings)(self.anatomy) for name in REGIONS}
        self.signals: dict[str, Any] = {topic: kind(self.sizes) for topic, kind in TOPICS.items()}
        self.ticks = 0
        self.learning = True
        self._reward = ""
        self._robot: dict[str, Any] = {}
        self._absent = Checkpoint(self.manifest(), {})  # what was learned by regions that are not running

    @classmethod
    def for_spaces(
        cls,
        observation_space: Space[Any],
        action_space: Space[Any],
        seed: int = 0,
        settings: Settings | Mapping[str, Any] | None = None,
        delay: int | None = None,
    ) -> Brain:
        """Return a new brain for Gymnasium spaces. `settings` is like a robot file's `brain` section.

        `delay` says that an action takes effect so many steps late. By default that is estimated.
        """
        if not isinstance(delay, int | float | np.number | None):
            raise SapienceError(f"delay: it is a number of steps, not {delay!r}")
        try:
            actions, parts = ActionSpace.of(action_space), tuple(parts_of(observation_space))
            shape = BodyShape(sensors=tuple(part.sensor for part in parts), motors=actions.motors())
            chosen = Settings.model_validate(settings or {})
            if delay is not None:
                chosen = chosen.changed({"belief_network.delay_s": delay / shape.rate_hz})
            return cls(shape, chosen, seed, actions, parts)
        except ValidationError as error:
            raise SapienceError(explain(error, Settings)) from None

    def step(
        self,
        observation: Any,
        reward: float = 0.0,
        terminated: bool = False,
        truncated: bool = False,
        executed: ArrayLike | None = None,
        *,
        failed: bool = False,
    ) -> Any:
        """Learn from what the previous action earned, and return the next action.

        On an episode's last observation the returned action is unused, and the next call starts a new
        episode. `executed` is the action that was really carried out, if not the one returned. An input
        that is not finite counts as unknown. An episode that terminates as `failed` is no way out of costs.
        """
        reward = reward_in(reward)
        terminated, truncated = flag_in(terminated, "terminated"), flag_in(truncated, "truncated")
        last: Executed = self.signals["executed"]
        seen = Observation(
            self.sizes,
            sensors=self._sensors(observation),
            reward=reward,
            terminated=terminated,
            truncated=truncated,
            outcome=-int(flag_in(failed, "failed") and (terminated or truncated)),
            armed=True,
            gap=last.source == Source.STOP,
        )
        report(last, seen)
        if executed is not None:
            levels = self.actions.levels(executed)
            if not np.array_equal(levels, self.actions.levels(self.actions.action(last.levels))):
                seen.source, seen.levels, seen.physical = Source.TELEOP, levels, levels
        bids = self.think(seen)
        winner = arbitrate(self.sizes, {} if seen.ends_episode else bids)
        if winner.source == Source.STOP and not seen.ends_episode:  # a task has no stop, so 0 is a choice
            winner.source = Source.GOAL if bids[Source.GOAL].active else Source.DELIBERATE
        self.signals["executed"] = winner
        if seen.ends_episode:
            self.interrupt()
        return self.actions.action(winner.levels)

    def think(self, observation: Observation) -> dict[Source, MotorCommand]:
        """Run one tick and return the bids for the motors. The caller reports what it executed."""
        observation.tick, observation.learning = self.ticks, self.learning
        self.signals["observation"] = observation
        by_lag = self.signals, self.signals.copy()
        for phase in PHASES:
            if region := self.regions.get(phase.region):
                inputs = [by_lag[lag][topic] for topic, lag in phase.reads]
                self.signals.update(run_phase(phase, region, [observation, *inputs]))
        if observation.teaches:
            with on_one_core():
                for region in self.regions.values():
                    region.practise()
        self.ticks += 1
        return {source: self.signals[topic] for source, topic in BIDS.items()}

    def leave_out(self, region: str, *, keep: bool = True) -> None:
        """Go on without a region, as the graph does when its node dies. It can `keep` what that learned."""
        if region not in self.regions:
            raise SapienceError(f"no region {region!r}; {nearest(region, self.regions)}")
        if keep:
            self._absent = self._absent.joined(Checkpoint(self.manifest(), {region: self._part(region)}))
        del self.regions[region]
        self.signals.update({topic: TOPICS[topic](self.sizes) for topic in written_by(region)})

    def forget_rewards(self) -> None:
        """Say that the reward has changed. It keeps its skills, and relearns from new steps alone."""
        for region in self.regions.values():
            region.forget_rewards()

    def stored_steps(self) -> int:
        """Return how many steps `rehearse` has to learn from, or 0 if they are too few."""
        steps = len(Learners.among(self.regions).serial.learner.replay.steps())
        return steps if steps >= FEWEST_STEPS else 0

    def rehearse(self) -> None:
        """Learn a little from the stored steps alone."""
        Learners.among(self.regions).rehearse()

    def record_goal(self, name: str | None = None) -> Floats:
        """Return the newest observation as a goal. With a name it is also kept, in checkpoints too."""
        if self.signals["observation"].tick < 0:
            raise SapienceError("take a step at the goal before recording it")
        sensors: Floats = self.signals["observation"].sensors.copy()
        if name is not None:
            self._recall.goals.record(name, self._recall.view(sensors))
        return sensors

    def set_goal(self, goal: Any) -> None:
        """Pursue an observation, a named goal or "best", the place that has paid most. None clears it."""
        if isinstance(goal, str):
            self._recall.set_goal(self._recall.named(goal))
        else:
            sensors = None if goal is None else self._sensors(goal)
            self._recall.set_goal(None if sensors is None else self._recall.view(sensors))

    @property
    def goal_status(self) -> str:
        """One of idle, pursuing, arrived and gave_up."""
        return Status(self._recall.status).name.lower()

    @property
    def _recall(self) -> BehaviorMemory:
        if not isinstance(region := self.regions.get("behavior_memory"), BehaviorMemory):
            raise SapienceError("goals need the behavior_memory region")
        return region

    def predict(self, observation: Any, action: ArrayLike) -> Floats:
        """Return the observation, flattened, that the world model expects after an action."""
        network = self.regions.get("belief_network")
        if not isinstance(network, BeliefNetwork):
            raise SapienceError("predictions need the belief_network region")
        return network.predict(self._sensors(observation), self.actions.levels(action))

    def _sensors(self, observation: Any) -> Floats:
        return inputs_of(observation, self.observations, self.sizes.inputs)

    def interrupt(self) -> None:
        """Make the next `step` start a new episode, as when the environment is reset midway."""
        self.signals["executed"] = Executed(self.sizes)
        if isinstance(region := self.regions.get("behavior_memory"), BehaviorMemory) and region.status:
            region.set_goal(region.goal)

    def manifest(self) -> Manifest:
        """Return what it takes to build a brain like this one."""
        return Manifest(
            ticks=self.ticks,
            seed=self.anatomy.seed,
            shape=self.anatomy.shape,
            settings=self.anatomy.settings,
            actions=self.actions,
            observations=self.observations,
            robot=self._robot,
            learning=self.learning,
            reward=self._reward,
        )

    def checkpoint(self) -> Checkpoint:
        """Return a copy of everything."""
        parts = {name: self._part(name) for name in self.regions}
        parts[CALLER] = pack(snapshot({}, {"executed": self.signals["executed"]}))
        return Checkpoint(self.manifest(), parts).joined(self._absent)

    def _part(self, name: str) -> bytes:
        return pack(snapshot(self.regions[name].state(), {t: self.signals[t] for t in written_by(name)}))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one file, from which `load` carries on exactly."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_checkpoint(Path(path), self.checkpoint())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Brain:
        """Return the brain in a file that `save` or a run wrote."""
        return cls.from_checkpoint(open_checkpoint(Path(path)))

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Brain:
        """Return the brain in a checkpoint. A region that has never run starts afresh."""
        manifest = checkpoint.manifest
        brain = cls(manifest.shape, manifest.settings, manifest.seed, manifest.actions, manifest.observations)
        brain.ticks, brain.learning, brain._reward = manifest.ticks, manifest.learning, manifest.reward
        brain._robot = manifest.robot
        for name, region in brain.regions.items():
            if name in checkpoint.parts:
                region.restore(checkpoint.arrays(name))
        foreign = {name: part for name, part in checkpoint.parts.items() if name not in (*REGIONS, CALLER)}
        brain._absent = Checkpoint(manifest, foreign)
        restore_signals(checkpoint, brain.signals)
        if CALLER in checkpoint.parts:
            checkpoint.restore_signal(CALLER, "executed", brain.signals["executed"])
        return brain
