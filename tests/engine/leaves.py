"""An object that is neither a face nor symmetric: a drawn leaf with veins, and seven landmarks."""

import cv2
import numpy as np

from shapewright.engine import Sample, Scheme
from shapewright.engine.images import encode_image
from shapewright.engine.shape.procrustes import to_points

SCHEME = Scheme.numbered(7)
_MEAN = np.array([-1, -0.5 - 0.5j, 0.4 - 0.6j, 1 - 0.1j, 0.1 + 0.4j, -0.3 - 0.1j, 0.45 - 0.2j])
_VEINS = ((0, 5), (5, 6), (6, 3), (5, 1), (6, 2), (5, 4))


def draw_leaf(rng, size=(240, 180), center=None, radius=80, turn=0.0, hand=1, onto=None):
    shape = _MEAN + 0.04 * (rng.normal(size=7) + 1j * rng.normal(size=7))
    points = to_points(shape * radius * np.exp(1j * (turn + rng.normal(0, 0.05)))) * (hand, 1)
    points += np.divide(size, 2) + rng.normal(0, 3, 2) if center is None else center
    paper = rng.normal(215, 3, (size[1], size[0], 3)).astype(np.uint8)
    image = paper if onto is None else onto
    fine = np.rint(points * 16).astype(np.int32)
    cv2.fillPoly(image, [fine[:5]], (90, rng.uniform(130, 170), 80), cv2.LINE_AA, shift=4)
    for vein in _VEINS:
        cv2.polylines(image, [fine[list(vein)]], False, (30, 60, 30), 2, cv2.LINE_AA, shift=4)
    return image, points


def write_leaves(folder, count, variation=lambda number: {}):
    rng, samples = np.random.default_rng(0), []
    for number in range(count):
        image, points = draw_leaf(rng, **variation(number))
        path = folder / f"leaf-{number}.png"
        path.write_bytes(encode_image(image, ".png"))
        samples.append(Sample(path, points, SCHEME, path.name))
    return samples
