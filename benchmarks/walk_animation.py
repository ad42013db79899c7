"""The README's quadruped, from a run of `make walk`: `python -m benchmarks.walk_animation DIR`."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from sapience_ros import Brain
from sapience_ros.runs.folder import RunFolder
from sapience_ros.worlds.mujoco.world import MujocoWorld
from sapience_ros.worlds.tasks import RobotTask

PICTURE = Path(__file__).parents[1] / "docs/images/walking.gif"
WIDTH, HEIGHT, FLOOR, PIXELS_PER_M, SHARPNESS = 360, 200, 170, 280, 2
TICKS, MARKS_M = 100, 0.25


def side_view(world: MujocoWorld, title: str, way_m: float) -> Image.Image:
    """Draw each shape as a thick line, from the robot's right, over a floor that has moved by some way."""
    picture = Image.new("RGB", (SHARPNESS * WIDTH, SHARPNESS * HEIGHT), "white")
    pen, model, data, trunk = ImageDraw.Draw(picture), world.model, world.data, world.sensing.trunk.data
    ahead = np.append(trunk.xmat[[0, 3]] / np.hypot(*trunk.xmat[[0, 3]]), 0)

    def pixel(along_m: float, up_m: float) -> tuple[float, float]:
        return SHARPNESS * (WIDTH / 2 + PIXELS_PER_M * along_m), SHARPNESS * (FLOOR - PIXELS_PER_M * up_m)

    pen.rectangle([pixel(-1, 0), pixel(1, -1)], "#e4e4e4")
    for mark in np.arange(-1, 1, MARKS_M) - way_m % MARKS_M:
        pen.line([pixel(mark, 0), pixel(mark - 0.04, -0.11)], "#999999", SHARPNESS)
    leftward = (data.geom_xpos - trunk.xpos) @ np.cross([0, 0, 1], ahead)
    for geom in (number for number in np.argsort(-leftward) if model.geom_bodyid[number]):
        size, axes = model.geom_size[geom], data.geom_xmat[geom].reshape(3, 3)
        half, radius = (
            (axes[:, 0] * (size[0] - size[2]), size[2]) if size[2] else (axes[:, 2] * size[1], size[0])
        )
        ends = [pixel((end - trunk.xpos) @ ahead, end[2]) for end in data.geom_xpos[geom] + [half, -half]]
        colour = model.geom_rgba[geom, :3] if leftward[geom] < 0.05 else (1 + model.geom_rgba[geom, :3]) / 2
        fill, thickness = tuple(int(255 * part) for part in colour), SHARPNESS * PIXELS_PER_M * radius
        pen.line(ends, fill, round(2 * thickness))
        for x, y in ends:
            pen.ellipse([x - thickness, y - thickness, x + thickness, y + thickness], fill)
    picture = picture.reduce(SHARPNESS)
    ImageDraw.Draw(picture).text((10, 8), f"{title}: {way_m:.1f} m", "black")
    return picture


def film(brain: Brain, folder: RunFolder, title: str) -> list[Image.Image]:
    """Return a picture of each tick of a fresh attempt."""
    robot, pictures, way_m = folder.robot(), [], 0.0
    task = RobotTask(brain, robot, 0, fresh=True)
    world = task.simulation.world
    assert isinstance(world, MujocoWorld)
    for _ in range(TICKS):
        task.tick()
        way_m += task.senses.values["odom"][0, 0] / robot.rate_hz
        pictures.append(side_view(world, title, way_m))
    return pictures


def main() -> None:
    """Film a new brain beside the run's, in real time."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    folder = RunFolder(parser.parse_args().folder)
    robot, trained = folder.robot(), Brain.from_checkpoint(folder.latest())
    trained.learning = False
    films = (
        film(Brain(robot.shape(), robot.brain), folder, "At first"),
        film(trained, folder, f"After {trained.ticks / robot.rate_hz / 60:.0f} minutes"),
    )
    first, *rest = (
        Image.fromarray(np.hstack([*map(np.asarray, pair)])).quantize(16) for pair in zip(*films, strict=True)
    )
    first.save(PICTURE, save_all=True, append_images=rest, duration=round(1000 / robot.rate_hz), loop=0)


if __name__ == "__main__":
    main()
