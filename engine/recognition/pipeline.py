"""A pipeline's settings, and the way from faces to feature vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapewright.engine.color.spaces import SPACE_LABELS, ColorSpace, color_space
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.parallel import in_threads
from shapewright.engine.recognition.classifiers import CLASSIFIERS, Classifier, learn_classifier
from shapewright.engine.recognition.features import FEATURES, local_descriptors, pixel_features
from shapewright.engine.recognition.normalization import (
    NORMALIZATIONS,
    Cropping,
    Face,
    Frontalizing,
    Normalizer,
    Warping,
)
from shapewright.engine.records import Array, Image, Scheme
from shapewright.engine.shape.warp import WARPS
from shapewright.engine.shape.wireframe_fit import Rig

MAX_EIGENFACES = 1000
_COLOR_FACES, _COLOR_STEP = 50, 8
_FACES_A_TASK = 32


@dataclass(frozen=True)
class Pipeline:
    """The defaults are the pipeline that the product recommends."""

    normalization: str = "3d"
    classifier: str = "ridge"
    features: str = "descriptors"
    color: str = "gray"
    warp: str = "affine"
    """Of the 2D normalization."""
    mirrored: bool = True
    """Whether each training texture is also learned flipped."""
    eigenfaces: int | None = None

    def __post_init__(self) -> None:
        choices = {
            "normalization": NORMALIZATIONS,
            "classifier": CLASSIFIERS,
            "features": FEATURES,
            "color": SPACE_LABELS,
            "warp": WARPS,
        }
        for setting, known in choices.items():
            if (value := getattr(self, setting)) not in known:
                raise ShapewrightError(
                    f"{value!r} is no choice of {setting}. Choose from {', '.join(known)}."
                )
        if self.eigenfaces is not None and not 1 <= self.eigenfaces <= MAX_EIGENFACES:
            raise ShapewrightError(f"Choose 1 to {MAX_EIGENFACES:,} eigenfaces.")

    @property
    def title(self) -> str:
        spline = self.normalization == "2d" and self.warp == "spline"
        parts = [
            "2D spline" if spline else NORMALIZATIONS[self.normalization],
            CLASSIFIERS[self.classifier],
            "pixels" if self.features == "pixels" else "",
            "" if self.color == "gray" else SPACE_LABELS[self.color],
        ]
        return " · ".join(filter(None, parts))

    @property
    def learns_its_features(self) -> bool:
        return self.normalization == "2d" or self.color == "klt"


def recommended(scheme: Scheme) -> Pipeline:
    """Other objects have no 3D head, and need not look alike in a mirror."""
    return Pipeline() if scheme.is_face else Pipeline("2d", mirrored=False)


def paper_pipeline(normalization: str) -> Pipeline:
    """Eigenfaces of the gray texture, and a decision tree."""
    return Pipeline(normalization, "tree", "pixels", mirrored=False)


@dataclass(frozen=True, eq=False)
class Encoder:
    normalizer: Normalizer
    features: str
    color: str
    color_sample: Array
    """The pixels that KLT takes its axes from."""

    @cached_property
    def _space(self) -> ColorSpace:
        return color_space(self.color, self.color_sample)

    def describe(self, texture: Image) -> Array:
        describe = pixel_features if self.features == "pixels" else local_descriptors
        return describe(texture, self.normalizer.mask, self._space)

    def encode(self, faces: Sequence[Face], mirrored: bool) -> Array:
        """`(m, 1, d)`, or with each face's flipped texture too, `(m, 2, d)`."""

        def some(start: int) -> list[list[Array]]:
            textures = map(self.normalizer.texture, faces[start : start + _FACES_A_TASK])
            sides = (1, -1) if mirrored else (1,)
            return [[self.describe(each[:, ::side].copy()) for side in sides] for each in textures]

        # The first face builds what the normalizer prepares once, before threads race to.
        length = len(self.describe(self.normalizer.texture(faces[0])))
        encoded = np.empty((len(faces), 1 + mirrored, length), np.float32)
        starts = range(0, len(faces), _FACES_A_TASK)
        for start, vectors in zip(starts, in_threads(some, starts), strict=True):
            encoded[start : start + _FACES_A_TASK] = vectors
        return encoded


def learn_encoder(pipeline: Pipeline, faces: Sequence[Face], rig: Rig | None) -> Encoder:
    """Only the 2D warp's mean shape and KLT's axes depend on `faces`."""
    normalizer: Normalizer = Cropping()
    if pipeline.normalization == "2d":
        normalizer = Warping.learn([face.points for face in faces], pipeline.warp)
    elif pipeline.normalization == "3d":
        if rig is None:
            raise ShapewrightError("The 3D normalization is for faces. Choose crop or 2d.")
        normalizer = Frontalizing(rig)
    some = faces[:: len(faces) // _COLOR_FACES + 1] if pipeline.color == "klt" else []
    pixels = [normalizer.texture(face)[normalizer.mask][::_COLOR_STEP] for face in some]
    sample = np.concatenate([np.empty((0, 3), np.uint8), *pixels])
    return Encoder(normalizer, pipeline.features, pipeline.color, sample)


def learn_people(
    pipeline: Pipeline, encoded: Array, people: Array, seed: int
) -> tuple[Classifier, Array]:
    """A classifier of what `Encoder.encode` gave, and the person behind each of its scores."""
    known, numbers = np.unique(people, return_inverse=True)
    if len(known) < 2:
        raise ShapewrightError(
            "Fewer than 2 people have a usable training photo. Label the photos whose fits "
            "failed, or add others."
        )
    features, owners = encoded.reshape(-1, encoded.shape[2]), numbers.repeat(encoded.shape[1])
    return learn_classifier(pipeline.classifier, features, owners, pipeline.eigenfaces, seed), known
