"""Where each colour is in an image, and how much of it there is.

A pixel belongs to one primary and one secondary colour, by the gaps between its sorted channels. Its weight
rises with the fourth power of that gap over its brightness, so shade matters little, and the purest pixels
count most. This is a spatial softmax (Levine and others, 2016) over six fixed maps.
"""

from __future__ import annotations

import math

from sapience_ros.brain.jit import kernel
from sapience_ros.brain.signals import Floats

COLOURS = 6  # red, green and blue, and then their opposites: cyan, magenta and yellow
SPOT = 4  # features of each: its size, its place across and down from -1 to 1, and whether it is in view
DIM = 0.2  # of the image's mean; a pixel darker than this has little colour
PALE = 0.25  # a gap under this share of the brightness is no colour
TRACE = 0.02  # a colour with this weight, in pixels, is put halfway to the middle


@kernel
def find_colours(pixels: Floats, spots: Floats) -> None:
    """Write each colour's spot, from rows of columns of red, green and blue."""
    height, width, total = pixels.shape[0], pixels.shape[1], 0.0
    for value in pixels.flat:
        total += abs(float(value))
    dim = DIM * total / pixels.size + 1e-30
    spots[:] = 0
    for row in range(height):
        for column in range(width):
            pixel = pixels[row, column]
            bright = max(abs(pixel[0]), abs(pixel[1]), abs(pixel[2])) + dim
            for channel in range(3):
                own, one, other = pixel[channel], pixel[channel - 1], pixel[channel - 2]
                for colour, gap in ((channel, own - max(one, other)), (3 + channel, min(one, other) - own)):
                    if gap > PALE * bright:
                        weight = (gap / bright - PALE) ** 4
                        spots[colour, 0] += weight
                        spots[colour, 1] += weight * ((2 * column + 1) / width - 1)
                        spots[colour, 2] += weight * ((2 * row + 1) / height - 1)
    for spot in spots:
        weight = spot[0] + 0 * total  # an unknown pixel makes every spot unknown
        spot[0] = math.sqrt(weight / (height * width))
        spot[1] /= weight + TRACE
        spot[2] /= weight + TRACE
        spot[3] = weight / (weight + TRACE)
