"""One photo through every normalization, at a size to look at."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from shapewright.db.images import ImageFilter, ImageRecord
from shapewright.db.labels import accepted_labels, labels_at, spread_of_labels
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.color.spaces import to_image
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.formats.obj import write_obj
from shapewright.engine.recognition.features import normalize_lighting
from shapewright.engine.recognition.normalization import (
    Cropping,
    Face,
    Frontalizing,
    Normalizer,
    Warping,
    cut_face,
    on_texture,
)
from shapewright.engine.recognition.photos import is_landmarked
from shapewright.engine.records import Array, Image, Points, Scheme
from shapewright.engine.shape.model import ShapeModel
from shapewright.engine.shape.wireframe_fit import HeadFit, Rig
from shapewright.workbench.tasks.fitting import nothing_found
from shapewright.workbench.tasks.normalization_rig import project_rig
from shapewright.workbench.tasks.shapes import shape_statistics
from shapewright.workbench.tasks.training import open_model

_SHOWN_SIZE = 256
_SAMPLES_FOR_PROPOSING = 24
_GRAY_LEVELS_A_DEVIATION = 45


@dataclass(frozen=True, eq=False)
class Landmarked:
    """A photo's landmarks, and the mean shape that goes with them."""

    image: Image
    points: Points
    scheme: Scheme
    shape_model: ShapeModel
    origin: str


@dataclass(frozen=True, eq=False)
class Texture:
    pixels: Image
    mask: Array
    kept: float
    """The share of the photo's pixels that lie in it."""

    def evenly_lit(self) -> Image:
        lit = np.full_like(self.pixels, 128)
        values = normalize_lighting(self.pixels[self.mask].astype(float))
        lit[self.mask] = to_image(128 + _GRAY_LEVELS_A_DEVIATION * values)
        return lit


@dataclass(frozen=True, eq=False)
class TexturedHead:
    frontalizing: Frontalizing
    fit: HeadFit
    texture: Image
    mirrored: float
    """The share of the texture that comes from the other side of the face."""

    @property
    def textured(self) -> Array:
        return self.frontalizing.textured_triangles

    @property
    def skin(self) -> Array:
        """A color for the parts of the head that no photo shows."""
        return np.median(self.texture[self.frontalizing.mask], axis=0)

    def to_obj(self) -> bytes:
        wireframe = self.frontalizing.rig.wireframe
        places = on_texture(wireframe.mean)
        mesh = self.fit.vertices, wireframe.triangles
        return write_obj(*mesh, places, self.textured, self.texture, self.skin)


@dataclass(frozen=True, eq=False)
class Normalized:
    face: Face
    warping: Warping
    textures: dict[str, Texture]
    head: TexturedHead | None


def landmarks_of(project: Project, image: Image, record: ImageRecord | None) -> list[Landmarked]:
    """A project image's labels; for any other photo, a model's fits."""
    labels = accepted_labels(project, ImageFilter(ids=[record.id])) if record else []
    samples = [label.sample for label in labels if is_landmarked(label.sample)]
    if samples and (statistics := shape_statistics(project)):
        return [Landmarked(image, s.points, s.scheme, statistics.model, "labels") for s in samples]
    stored, own = current_scheme(project), current_model(project)
    if stored is None or stored.scheme.is_face:
        model, origin = starter_model(), "the starter model"
    elif own is not None:
        model, origin = open_model(own), own.name
    else:
        raise ShapewrightError("This photo needs landmarks. Label a few, or train a model.")
    if not (fits := model.fit_all(image)):
        raise ShapewrightError(nothing_found(model))
    return [Landmarked(image, fit.points, model.scheme, model.shape_model, origin) for fit in fits]


def rig_of(project: Project, scheme: Scheme) -> Rig | None:
    labels = labels_at(project, spread_of_labels(project, _SAMPLES_FOR_PROPOSING))
    return project_rig(project, scheme, [label.sample for label in labels.values()])


def normalize(photo: Landmarked, warp: str, rig: Rig | None) -> Normalized:
    face = cut_face(photo.image, photo.points, _SHOWN_SIZE)
    warping = _warping(photo.shape_model, warp)
    normalizers: dict[str, Normalizer] = {"crop": Cropping(_SHOWN_SIZE), "2d": warping}
    head = None
    if rig is not None:
        normalizers["3d"] = frontalizing = Frontalizing(rig, _SHOWN_SIZE)
        fit = rig.fit(face.points)
        texture, borrowed = frontalizing.unwrap(face.pixels, fit)
        head = TexturedHead(frontalizing, fit, texture, float(borrowed[frontalizing.mask].mean()))
    textures = {
        name: Texture(each.texture(face), each.mask, _share_kept(each, photo))
        for name, each in normalizers.items()
    }
    return Normalized(face, warping, textures, head)


@lru_cache(maxsize=4)
def _warping(shape_model: ShapeModel, warp: str) -> Warping:
    return Warping(shape_model, warp, _SHOWN_SIZE)


def _share_kept(normalizer: Normalizer, photo: Landmarked) -> float:
    height, width = photo.image.shape[:2]
    inside = normalizer.positions(photo.points)[normalizer.mask] + 0.5
    hull = cv2.convexHull(inside.clip(0, (width, height)).astype(np.float32))
    return cv2.contourArea(hull) / (width * height)
