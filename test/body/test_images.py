import array
import io
import struct
from types import SimpleNamespace as Record

import numpy as np
import PIL.Image
import pytest

from sapience_ros.body.image import Image

CAMERA = Image(type="image", topic="image", width=2, height=1, colour=True)
COLOURS = [200, 30, 60, 20, 90, 220]
PICTURE = np.array(COLOURS, np.uint8).reshape(1, 2, 3).repeat(32, 0).repeat(32, 1)


def raw(encoding, rows):
    rows = np.pad(rows.reshape(32, -1), [(0, 0), (0, 4)])
    data = array.array("B", rows.tobytes())
    return Record(encoding=encoding, height=32, width=64, step=len(data) // 32, is_bigendian=0, data=data)


def encoded(pixels, kind):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def decode(message):
    return CAMERA.decode("image", message, {})


@pytest.mark.parametrize(
    ("encoding", "order"), [("yuv422_yuy2", "yuyv"), ("yuyv", "yuyv"), ("yuv422", "uyvy"), ("uyvy", "uyvy")]
)
def test_yuv_gives_the_picture_s_colours(encoding, order):
    red, green, blue = np.moveaxis(PICTURE[:, ::2].astype(float), 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = {"y": luma, "u": 128 + 0.564 * (blue - luma), "v": 128 + 0.713 * (red - luma)}
    rows = np.dstack([planes[name] for name in order]).round().astype(np.uint8)
    assert decode(raw(encoding, rows)).tolist() == pytest.approx(COLOURS, abs=3)


@pytest.mark.parametrize("order", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_gives_the_picture_s_colours(order):
    mosaic = np.zeros((32, 64), np.uint8)
    for at, colour in enumerate(order):
        mosaic[at // 2 :: 2, at % 2 :: 2] = PICTURE[::2, ::2, "rgb".index(colour)]
    assert decode(raw(f"bayer_{order}8", mosaic)).tolist() == COLOURS


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff"])
def test_a_compressed_image_gives_the_picture_s_colours(kind):
    message = Record(format=f"rgb8; {kind} compressed bgr8", data=array.array("B", encoded(PICTURE, kind)))
    assert decode(message).tolist() == pytest.approx(COLOURS, abs=4)


@pytest.mark.parametrize(("encoding", "depths"), [("16UC1", [0, 4000]), ("32FC1", [np.nan, 2.0])])
def test_compressed_depth_is_in_the_camera_s_units(encoding, depths):
    data = struct.pack("<iff", 0, 10_000, -1000) + encoded(np.array([[0, 4000]], np.uint16), "png")
    values = decode(Record(format=f"{encoding}; compressedDepth png", data=data))[::3]
    assert values.tolist() == pytest.approx(depths, nan_ok=True)


@pytest.mark.parametrize("data", [b"", b"junk", encoded(PICTURE, "jpeg")[:-60], encoded(PICTURE, "png")[:60]])
def test_a_damaged_compressed_image_is_named(data):
    with pytest.raises(ValueError, match="no whole JPEG"):
        decode(Record(format="jpeg", data=data))


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({"topic": "image_raw"}, "Image"),
        ({"topic": "image_raw/compressed"}, "CompressedImage"),
        ({"topic": "jpeg", "compressed": True}, "CompressedImage"),
        ({"topic": "compressed", "compressed": False}, "Image"),
    ],
)
def test_the_topic_s_type_follows_its_name_or_the_key(keys, kind):
    assert Image(type="image", **keys).subscriptions() == {keys["topic"]: f"sensor_msgs/msg/{kind}"}
