"""A grid of samples from an image message: rows, columns, and then one channel or red, green and blue."""

from __future__ import annotations

import io
import struct
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from sapience_ros.body.sensors import Message

Grid = NDArray[Any]

MAX_PIXELS = 50_000_000
# What precedes the PNG in a compressedDepth message: a format, and how inverse depth was quantised.
DEPTH_HEADER = struct.Struct("<iff")

# For each encoding: the type of a sample, the samples in a pixel, and where red, green and blue are.
PLAIN = {
    **dict.fromkeys(("mono8", "8UC1"), ("u1", 1, (0,))),
    **dict.fromkeys(("mono16", "16UC1"), ("u2", 1, (0,))),
    "16SC1": ("i2", 1, (0,)),
    "32SC1": ("i4", 1, (0,)),
    "32FC1": ("f4", 1, (0,)),
    "64FC1": ("f8", 1, (0,)),
    "8UC3": ("u1", 3, (2, 1, 0)),  # in OpenCV's order
    "8UC4": ("u1", 4, (2, 1, 0)),
    **{
        f"{order}{8 * size}": (f"u{size}", len(order), tuple(map(order.index, "rgb")))
        for order in ("rgb", "bgr", "rgba", "bgra")
        for size in (1, 2)
    },
}
# In 4:2:2 two pixels share four bytes. These are the places of the first one's Y, and of U and V.
YUV = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
# Each square of four pixels has these colours.
BAYER = {
    f"bayer_{order}{8 * size}": (f"u{size}", order)
    for order in ("rggb", "bggr", "gbrg", "grbg")
    for size in (1, 2)
}


def raw_grid(message: Message, rows: int, columns: int) -> Grid:
    """Sample a `sensor_msgs/Image`, or raise `ValueError`."""
    encoding = message.encoding
    if encoding in PLAIN:
        code, depth, order = PLAIN[encoding]
        return _sample(_pixels(message, code, depth), rows, columns)[..., list(order)]
    if encoding in YUV:
        return _yuv_grid(_pixels(message, "u1", 2), YUV[encoding], rows, columns)
    if encoding in BAYER:
        code, colours = BAYER[encoding]
        mosaic = _pixels(message, code, 1)
        y, x = _middles(mosaic.shape[0] // 2, rows)[:, None], _middles(mosaic.shape[1] // 2, columns)
        return np.dstack([mosaic[2 * y + at // 2, 2 * x + at % 2] for at in map(colours.index, "rgb")])
    raise ValueError(f"the encoding {encoding!r} is not mono, depth, RGB, Bayer or YUV 4:2:2")


def compressed_grid(message: Message, rows: int, columns: int) -> Grid:
    """Sample a `sensor_msgs/CompressedImage`, or raise `ValueError`."""
    data, depth = bytes(message.data), "compressedDepth" in message.format
    try:
        file = io.BytesIO(data[DEPTH_HEADER.size :] if depth else data)
        with PIL.Image.open(file, formats=("JPEG", "PNG", "TIFF")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            image.draft(image.mode, (4 * columns, 4 * rows))  # a JPEG decodes much faster at a smaller size
            single = image.mode in ("L", "F") or image.mode.startswith("I")
            grid = _sample(
                np.atleast_3d(np.asarray(image if single else image.convert("RGB"))), rows, columns
            )
    except PIL.Image.DecompressionBombError:
        raise ValueError(f"an image has at most {MAX_PIXELS:,} pixels") from None
    except (OSError, SyntaxError):  # Pillow raises both for damaged data
        raise ValueError(f"the image, of format {message.format!r}, is no whole JPEG, PNG or TIFF") from None
    if depth and message.format.startswith("32FC1"):
        _, scale, offset = DEPTH_HEADER.unpack_from(data)
        return np.asarray(scale / (np.where(grid > 0, grid, np.nan) - offset))
    return grid


def _pixels(message: Message, code: str, depth: int) -> Grid:
    dtype = np.dtype((">" if message.is_bigendian else "<") + code)
    height, width, step = int(message.height), int(message.width), int(message.step)
    if not 0 < width * depth * dtype.itemsize <= step or not 0 < height * step <= len(message.data):
        raise ValueError(f"{len(message.data)} bytes are not {height} rows of {width} pixels, step {step}")
    strides = step, depth * dtype.itemsize, dtype.itemsize
    return np.ndarray((height, width, depth), dtype, message.data, strides=strides)


def _middles(length: int, parts: int) -> Grid:
    if not length:
        raise ValueError("the image is too small for its encoding")
    return (2 * np.arange(parts) + 1) * length // (2 * parts)


def _sample(pixels: Grid, rows: int, columns: int) -> Grid:
    return np.asarray(pixels[_middles(pixels.shape[0], rows)[:, None], _middles(pixels.shape[1], columns)])


def _yuv_grid(pixels: Grid, places: tuple[int, int, int], rows: int, columns: int) -> Grid:
    y, x = _middles(pixels.shape[0], rows)[:, None], _middles(pixels.shape[1] // 2 * 2, columns)
    chroma = [pixels[y, x - x % 2 + at // 2, at % 2] for at in places[1:]]
    samples = np.dstack([pixels[y, x, places[0]], *chroma])
    return np.asarray(PIL.Image.frombytes("YCbCr", (columns, rows), samples.tobytes()).convert("RGB"))
