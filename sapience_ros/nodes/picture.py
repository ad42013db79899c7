"""The `view` topic: a picture of the belief and the cells, drawn only while someone listens."""

from __future__ import annotations

import array

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import Image

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.signals import Belief, Cells
from sapience_ros.nodes.base import SapienceNode

COLUMNS, MOST_ROWS, BLOCK = 128, 64, 5
LEAF, PARENT, CELL = (90, 170, 255), (110, 230, 120), (255, 170, 60)


def draw(anatomy: Anatomy, belief: Belief, cells: Cells) -> NDArray[np.uint8]:
    """Return a row for each node, or for some if they are many, and for each cell. A column is a kernel."""
    tree, active = anatomy.tree, anatomy.sizes.active
    nodes = np.unique(np.linspace(0, anatomy.nodes - 1, MOST_ROWS).astype(int))
    kernels = np.vstack([belief.slots.reshape(-1, active)[nodes] - tree.first_slot[nodes, None], cells.slots])
    weights = np.vstack([belief.weights.reshape(-1, active)[nodes], cells.weights])
    colours = [LEAF if node < tree.leaves else PARENT for node in nodes] + [CELL] * len(cells.slots)
    shades = np.full((len(colours), COLUMNS), 0.02)
    np.maximum.at(
        shades, (np.arange(len(colours))[:, None], kernels.astype(int) % COLUMNS), weights.clip(0, 1)
    )
    pixels = (np.sqrt(shades)[..., None] * np.array(colours)[:, None]).astype(np.uint8)
    return np.asarray(pixels.repeat(max(BLOCK, 200 // len(colours)), axis=0).repeat(BLOCK, axis=1))


class Picture:
    """It lives in `working_memory`, which holds both."""

    def __init__(self, node: SapienceNode) -> None:
        self.anatomy, self.publisher = node.anatomy, node.create_publisher(Image, "view", 1)

    def show(self, belief: Belief, cells: Cells) -> None:
        """Publish one frame, if anyone listens."""
        if self.publisher.get_subscription_count():
            height, width, _ = (pixels := draw(self.anatomy, belief, cells)).shape
            data = array.array("B", pixels.tobytes())
            self.publisher.publish(
                Image(height=height, width=width, encoding="rgb8", step=3 * width, data=data)
            )
