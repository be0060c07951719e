"""Small files and samples for the tests of formats."""

import numpy as np
import PIL.Image

from shapewright.engine.formats import FORMATS, read_dataset, write_dataset
from shapewright.engine.records import Sample, Scheme

DOT = (30, 5)
POINTS = np.array([(10.5, 20.25), (70, 12), (40.125, 50)])
SCHEME = Scheme("3 points", ("nose", "left ear", "tail"), ((0, 1, 2),))


def save_image(path, size=(100, 60)):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.new("RGB", size, "gray").save(path)
    return path


def save_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def save_turned(path, orientation, upright=None, **options):
    """A picture, or one dot in 40×20, stored as the EXIF standard describes each orientation."""
    if upright is None:
        upright = np.zeros((20, 40), np.uint8)
        upright[DOT[::-1]] = 255
    flips = {1: (), 2: (1,), 3: (0, 1), 4: (0,), 5: (), 6: (1,), 7: (0, 1), 8: (0,)}
    stored = np.flip(upright, flips[orientation])
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    picture = PIL.Image.fromarray(stored.swapaxes(0, 1) if orientation > 4 else stored)
    picture.save(path, exif=exif.tobytes(), **options)
    return path


def brightest(image):
    y, x = np.unravel_index(image.reshape(*image.shape[:2], -1).sum(2).argmax(), image.shape[:2])
    return int(x), int(y)


def sample_in(folder, name="a.jpg", points=POINTS, scheme=SCHEME, **fields):
    return Sample(save_image(folder / name), np.array(points, float), scheme, name, **fields)


def pts_text(points):
    rows = "".join(f"{x + 1} {y + 1}\n" for x, y in points)
    return f"version: 1\nn_points: {len(points)}\n{{\n{rows}}}\n"


def export(samples, folder, format):
    """Write with images. Returns the (first) annotation file, and what was left out as text."""
    lost = write_dataset(samples, folder, format, with_images=True)
    return min(folder.rglob(f"*{FORMATS[format].suffix}")), "\n".join(map(str, lost))


def round_trip(samples, folder, format):
    export(samples, folder, format)
    data = read_dataset(folder)
    assert not data.problems and not data.unlabelled
    return data


def assert_points(actual, expected, format=None):
    tolerance = 0.5 if format == "dlib" else 2e-6
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
