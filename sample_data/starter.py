"""Trains the starter model: `python -m shapewright.sample_data.starter LONDON_FOLDER`.

It learns from rendered faces and from the Face Research Lab London Set (DeBruine and Jones,
2017, CC BY 4.0), whose frontal photos are also turned to other poses with the built-in head.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from shapewright.engine import Model, Sample, read_dataset, read_image, train
from shapewright.engine.fitting.adapted import learn_adaptation
from shapewright.engine.fitting.calibration import Calibration
from shapewright.engine.images import encode_image
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.schemes import IBUG_68, mean_shape
from shapewright.engine.shape.frame import unit_reference
from shapewright.engine.shape.head import Camera, Pose, build_head
from shapewright.engine.shape.procrustes import similarity, to_complex, to_points
from shapewright.sample_data import random_portrait, random_pose, render

_RENDERED = 2000
_POSES_OF_EACH_PHOTO = 10
_SIDE = 256
_EFFORT = 2.5
_WIDER_ON_PHOTOS = 1.6
_MATCH_ON_PHOTOS = 0.65


def train_starter(london: Sequence[Sample], scratch: Path) -> Model:
    rendered = list(in_threads(lambda number: _rendered(number, scratch), range(_RENDERED)))
    shapes = _as_ibug(london, train(rendered))
    photos = in_threads(
        lambda number: list(_posed(london[number], shapes[number], number, scratch)),
        range(len(london)),
    )
    model = train([*rendered, *(sample for poses in photos for sample in poses)], effort=_EFFORT)
    return replace(model, calibration=for_real_photos(model.calibration))


def for_real_photos(calibration: Calibration) -> Calibration:
    """Held-out renders and studio portraits are easier than the photos that users bring."""
    margin = calibration.usual_match - calibration.chance_match
    return replace(
        calibration,
        radius=calibration.radius * _WIDER_ON_PHOTOS,
        usual_match=calibration.chance_match + margin * _MATCH_ON_PHOTOS,
    )


def _stored(image: Image, points: Points, person: str, path: Path) -> Sample:
    path.write_bytes(encode_image(image, path.suffix))
    return Sample(path, points, IBUG_68, path.name, person=person)


def _rendered(number: int, scratch: Path) -> Sample:
    rng = np.random.default_rng(number)
    image, points, _ = render(random_portrait(rng, rng.uniform(0.6, 1)), (_SIDE, _SIDE))
    return _stored(image, points, f"rendered {number}", scratch / f"rendered-{number}.jpg")


def _as_ibug(london: Sequence[Sample], model: Model) -> Points:
    """Each iBUG point follows the nearest of London's 189, as placed on average by `model`."""
    labelled = np.array([sample.points for sample in london])
    fitted = np.array([model.fit(read_image(str(sample.path))).points for sample in london])
    reference = unit_reference(mean_shape(labelled), None)
    return learn_adaptation(model.fitter, reference, labelled, fitted).convert(labelled)


def _posed(sample: Sample, points: Points, number: int, scratch: Path) -> Iterator[Sample]:
    """The photo, bent as the built-in head's landmarks move when it turns or smiles."""
    photo: Array = read_image(str(sample.path))
    scale = _SIDE / photo.shape[0] * 1.25
    photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    points = (points + 0.5) * scale - 0.5
    head, rng = build_head(), np.random.default_rng([number, 1])
    frontal = head.points(head.vertices(), Camera(Pose(), 1, (0, 0)))
    a, _ = similarity(frontal, points)
    knots = np.linspace(0, len(photo), 64, endpoint=False) + len(photo) / 128 - 0.5
    grid = np.stack(np.meshgrid(knots, knots), axis=-1)
    for index in range(_POSES_OF_EACH_PHOTO):
        smile = head.action({"smile": max(0, rng.uniform(-0.6, 0.8))})
        turned = head.points(head.vertices(action=smile), Camera(random_pose(rng, 0.7), 1, (0, 0)))
        moved = points + to_points(a * to_complex(turned - frontal))
        back = RBFInterpolator(moved, points - moved, smoothing=10)
        flow = back(grid.reshape(-1, 2)).reshape(grid.shape).astype(np.float32)
        source = cv2.resize(flow, photo.shape[:2]) + np.indices(photo.shape[:2], np.float32).T
        image: Array = cv2.remap(
            photo, source[..., 0], source[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        yield _stored(image, moved, sample.name, scratch / f"london-{number}-{index}.jpg")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        starter = train_starter(read_dataset(sys.argv[1]), Path(folder))
    starter.save(Path(__file__).with_name("starter.npz"))
