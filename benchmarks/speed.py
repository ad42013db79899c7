"""Time and memory of a tick, and the numba kernels beside NumPy: `python -m benchmarks.speed`."""

from __future__ import annotations

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from statistics import fmean, median
from typing import Any

import gymnasium
import numpy as np

from benchmarks.learners import Ogma
from benchmarks.reference import Array, Reference
from sapience_ros import Brain
from sapience_ros.body.robot_file import load_robot
from sapience_ros.brain.behavior_memory import BehaviorMemory
from sapience_ros.brain.belief_network import BeliefNetwork, passes
from sapience_ros.brain.shapes import BodyShape, SensorShape
from sapience_ros.brain.warm_up import warm_up
from sapience_ros.worlds.drivers import DriverTask, demonstrator

TICKS, TURN = 300, 50
FIRST_TICK = """
import gymnasium, sapience_ros
env = gymnasium.make("Pendulum-v1")
sapience_ros.Brain.for_spaces(env.observation_space, env.action_space).step(env.reset()[0])
"""


def camera(side: int, channels: int = 1) -> SensorShape:
    """Return a square camera."""
    return SensorShape(kind="image", shape=(side, side, channels))


def scenes(shape: BodyShape, count: int) -> Iterator[Array]:
    """Yield noisy waves that drift and turn across the inputs."""
    random = np.random.default_rng(0)
    first = shape.sensors[0]
    rows, columns = np.divmod(np.arange(shape.inputs), first.size // first.shape[0])
    for tick in range(count):
        wave = np.sin((rows * np.cos(tick / 40) + columns * np.sin(tick / 40)) / 3 + tick / 5)
        yield (128 + 100 * wave + random.normal(0, 8, shape.inputs)).clip(0, 255).astype(np.float32)


def timed(function: Any, *arguments: Any) -> float:
    """Return the CPU time of a call in milliseconds."""
    start = time.process_time()
    function(*arguments)
    return 1000 * (time.process_time() - start)


def in_turns(shape: BodyShape, *rivals: Callable[[Array], object]) -> list[list[float]]:
    """Return each rival's times on the same scenes. They take turns, so as to meet the same load."""
    images, times = list(scenes(shape, 10 * TICKS)), [list[float]() for _ in rivals]
    for start in range(0, len(images), TURN):
        for rival, taken in zip(rivals, times, strict=True):
            taken += [timed(rival, image) for image in images[start : start + TURN]]
    return times


def trained(shape: BodyShape) -> tuple[Brain, list[float]]:
    """Return a brain that has learned for a while, and the time of each tick."""
    warm_up()
    brain = Brain(shape)
    return brain, [timed(brain.step, scene, float(scene[0]) / 255) for scene in scenes(shape, TICKS)]


def tick_cost(shape: BodyShape) -> str:
    """Describe a tick with learning, and the process's peak memory once the replay is full."""
    brain, times = trained(shape)
    for name in ("belief_network", "serial_decision"):
        region = brain.regions[name]
        region.restore(region.state())  # touches every page, as a long run and its checkpoints would
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return f"{median(times[TICKS // 2 :]):.2f} ms a tick, worst {max(times):.1f} ms, {memory} MB"


def beside_numpy(shape: BodyShape) -> str:
    """Describe one pass up and down the tree, by the kernels and by the reference."""
    network = trained(shape)[0].regions["belief_network"]
    assert isinstance(network, BeliefNetwork)
    reference = Reference(network.encoder, network.sizes.active)
    encoder, code, priors, beliefs = network.encoder, network.code, network.priors, network.posteriors
    times = in_turns(
        shape,
        lambda values: passes.infer(encoder, code, values, priors, beliefs),
        lambda values: reference.infer(values, priors[-network.sizes.root :]),
    )
    ours, theirs = map(median, times)
    return f"numba {ours:.3f} ms, NumPy {theirs:.3f} ms, {theirs / ours:.1f} times as fast"


def beside_ogma(shape: BodyShape) -> str:
    """Describe a tick with learning, of the brain and of AOgmaNeo, on the same images."""
    warm_up()
    brain, ogma = Brain(shape), Ogma(shape.sensors[0].shape, gymnasium.spaces.Box(-1, 1, (1,)), 0)
    ours, theirs = in_turns(
        shape,
        lambda image: brain.step(image, float(image[0]) / 255),
        lambda image: ogma.step(image, float(image[0]) / 255, False, False),
    )
    return (
        f"Sapience {median(ours):.2f} ms (mean {fmean(ours):.2f}), "
        f"AOgmaNeo {median(theirs):.2f} ms (mean {fmean(theirs):.2f})"
    )


def goal_recall_cost() -> str:
    """Describe a tick of behaviour memory in the arena, while it learns and pursues."""
    robot = load_robot("arena")
    brain = Brain(robot.shape())
    task, memory, times = DriverTask(demonstrator, robot, 0), brain.regions["behavior_memory"], []
    assert isinstance(memory, BehaviorMemory)
    for tick in range(4000):
        seen, _ = task.tick()
        seen.tick, seen.learning = tick, True
        if tick % 100 == 0:
            memory.set_goal(np.roll(memory.view(seen.sensors), 1) * 0.8)
        times.append(timed(memory.pursue, seen) + timed(memory.learn, seen))
    return f"{median(times[2000:]):.2f} ms a tick, {np.quantile(times[2000:], 0.99):.2f} ms at p99"


def main() -> None:
    """Print the figures. Each is measured in a fresh process."""
    lidar = SensorShape(kind="ring", shape=(16,))
    cases = [
        (
            "belief pass, the arena's 18 inputs",
            beside_numpy,
            BodyShape(sensors=(lidar, SensorShape(shape=(2,), bearings=(1,))), motors=(0, 0)),
        ),
        ("belief pass, 4,096 inputs", beside_numpy, BodyShape(sensors=(camera(64),), motors=(0,))),
        ("a tick, 4,096 inputs", beside_ogma, BodyShape(sensors=(camera(64),), motors=(0,))),
        *(
            (f"{side**2:,} inputs", tick_cost, BodyShape(sensors=(camera(side),), motors=(0,)))
            for side in (10, 32, 64, 100, 316)
        ),
        (
            "64 x 64 RGB, a lidar, 12 motors",
            tick_cost,
            BodyShape(sensors=(camera(64, 3), lidar), motors=(0,) * 12),
        ),
    ]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, measure, shape in cases:
            print(f"{name}: {pool.apply(measure, (shape,))}", flush=True)
    print(f"behaviour memory: {goal_recall_cost()}")
    start = time.monotonic()
    subprocess.run([sys.executable, "-c", FIRST_TICK], check=True)
    print(f"from the interpreter's start to the first tick: {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()
