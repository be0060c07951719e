"""Three ways to turn a landmarked face into a square texture (Riaz et al., §IV)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy import sparse

from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.model import ShapeModel, build_shape_model
from shapewright.engine.shape.procrustes import bounding_box
from shapewright.engine.shape.warp import Warp, build_warp
from shapewright.engine.shape.wireframe import Wireframe, anchor, frontal_areas
from shapewright.engine.shape.wireframe_fit import HeadFit, Rig

NORMALIZATIONS = {"crop": "Crop", "2d": "2D warp", "3d": "3D head"}
SIZE = 96
"""The side of a texture, in pixels."""
# The left, top and side, in millimeters, of the front view that the 3D texture shows.
_WINDOW = (-88.0, -59.0, 176.0)
# A pixel that appears this much narrower than its mirror image starts to be replaced, or is.
_FORESHORTENED, _HIDDEN = 0.7, 0.35
_SEAM = 0.03
_CUT_MARGIN = 0.5
_CUT_DETAIL = 1.15


@dataclass(frozen=True, eq=False)
class Face:
    """The part of a photo around one face, reduced to little more detail than a texture has."""

    pixels: Image
    points: Points


def cut_face(image: Image, points: Points, size: int = SIZE) -> Face:
    left, top, width, height = bounding_box(points)
    side = max(width, height, 1)
    last = np.array(image.shape[1::-1]) - 1
    low = np.clip(np.array([left, top]) - _CUT_MARGIN * side, 0, last).astype(int)
    high = np.clip(np.array([left + width, top + height]) + _CUT_MARGIN * side, 0, last)
    region = image[low[1] : int(high[1]) + 1, low[0] : int(high[0]) + 1]
    before = np.array(region.shape[1::-1])
    after = np.maximum(np.rint(before * min(_CUT_DETAIL * size / side, 1)), 1).astype(int)
    pixels = np.asarray(cv2.resize(region, after.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    return Face(pixels, (points - low + 0.5) * after / before - 0.5)


@dataclass(frozen=True, eq=False)
class Cropping:
    """The baseline: the square around the landmarks, neither turned nor warped."""

    size: int = SIZE

    @cached_property
    def mask(self) -> Array:
        return np.ones((self.size, self.size), bool)

    def positions(self, points: Points) -> Array:
        left, top, width, height = bounding_box(points)
        steps = ((np.arange(self.size) + 0.5) / self.size - 0.5) * max(width, height)
        return np.dstack(np.meshgrid(left + width / 2 + steps, top + height / 2 + steps))

    def texture(self, face: Face) -> Image:
        return _sample(face.pixels, self.positions(face.points))


@dataclass(frozen=True, eq=False)
class Warping:
    """The 2D normalization: a warp onto the mean shape."""

    shape_model: ShapeModel
    kind: str = "affine"
    size: int = SIZE
    unused: tuple[int, ...] = ()
    """The points that no training shape had, which the shape model lacks."""

    @classmethod
    def learn(cls, shapes: Sequence[Points], kind: str, size: int = SIZE) -> "Warping":
        unused = np.flatnonzero(np.isnan(shapes).all(axis=(0, 2))).tolist()
        return cls(build_shape_model(np.delete(shapes, unused, axis=1)), kind, size, tuple(unused))

    @cached_property
    def warp(self) -> Warp:
        return build_warp(self.shape_model.mean, self.size, self.kind)

    @property
    def mask(self) -> Array:
        return self.warp.mask

    def positions(self, points: Points) -> Array:
        whole = self.shape_model.complete(np.delete(points, list(self.unused), axis=0))
        return np.take(self.warp.positions(whole), self._nearest, axis=0)

    def texture(self, face: Face) -> Image:
        return _sample(face.pixels, self.positions(face.points))

    @cached_property
    def _nearest(self) -> Array:
        return _nearest_inside(self.mask)


@dataclass(frozen=True, eq=False)
class Frontalizing:
    """The 3D normalization: the fitted wireframe's texture, on its frontal and neutral mean."""

    rig: Rig
    size: int = SIZE

    @property
    def mask(self) -> Array:
        return self.canvas.mask

    @cached_property
    def canvas(self) -> "Canvas":
        return canvas_of(self.rig.wireframe, self.size)

    @cached_property
    def textured_triangles(self) -> Array:
        """Whether each of the wireframe's triangles lies on the texture."""
        mean, triangles = self.rig.wireframe.mean, self.rig.wireframe.triangles
        within = np.abs(on_texture(mean) - 0.5).max(axis=1) <= 0.51
        return within[triangles].all(axis=1) & (frontal_areas(mean, triangles) < 0)

    def positions(self, points: Points) -> Array:
        return self.canvas.spread(self.rig.fit(points).pixels)

    def texture(self, face: Face) -> Image:
        return self.unwrap(face.pixels, self.rig.fit(face.points))[0]

    def unwrap(self, image: Image, fit: HeadFit) -> tuple[Image, Array]:
        """The texture, and the share of each of its pixels that comes from the mirrored side."""
        positions = self.canvas.spread(fit.pixels)
        seen = _sample(image, positions)
        view = self._view(fit)
        last = (image.shape[1] - 0.5, image.shape[0] - 0.5)
        view *= cv2.inRange(positions, (-0.5, -0.5), last) > 0
        view = cv2.GaussianBlur(view, (0, 0), _SEAM * self.size) + 1e-3
        borrowed = np.clip(
            (_FORESHORTENED - view / view[:, ::-1]) / (_FORESHORTENED - _HIDDEN), 0, 1
        )
        texture = cv2.blendLinear(seen, cv2.flip(seen, 1), 1 - borrowed, borrowed)
        return np.asarray(texture, np.uint8), borrowed

    def _view(self, fit: HeadFit) -> Array:
        """How wide each pixel appears: 0 where it is turned away, or behind the nose."""
        yaw, pitch = np.radians([fit.camera.pose.yaw, fit.camera.pose.pitch])
        # The camera's x axis, without the roll.
        axis = np.cos(yaw), np.sin(yaw) * np.sin(pitch), -np.sin(yaw) * np.cos(pitch)
        across, near_first = fit.vertices @ axis, 1 if yaw > 0 else -1
        rows = near_first * self.canvas.spread(across)[:, ::near_first]
        horizon = np.maximum.accumulate(rows, axis=1)
        return np.ascontiguousarray(np.gradient(horizon, axis=1)[:, ::near_first])


Normalizer = Cropping | Warping | Frontalizing


@dataclass(frozen=True, eq=False)
class Canvas:
    """The pixels of the 3D texture, as places on the wireframe."""

    mask: Array
    matrix: sparse.csr_array

    def spread(self, values: Array) -> Array:
        """From `(v, ...)` values at the vertices to `(size, size, ...)` at the pixels."""
        return (self.matrix @ values.astype(np.float32)).reshape(self.mask.shape + values.shape[1:])


def on_texture(vertices: Array) -> Points:
    """Where a wireframe's mean vertices lie on the 3D texture, as shares of its side."""
    return (vertices[:, :2] - _WINDOW[:2]) / _WINDOW[2]


@lru_cache(maxsize=4)
def canvas_of(wireframe: Wireframe, size: int) -> Canvas:
    left, top, side = _WINDOW
    steps = (np.arange(size) + 0.5) * side / size
    held = anchor(wireframe, np.dstack(np.meshgrid(left + steps, top + steps)).reshape(-1, 2))
    mask = held.inside.reshape(size, size)
    chosen = np.flatnonzero(mask)[_nearest_inside(mask).ravel()]
    weights, corners = held.weights[chosen].astype(np.float32), held.corners[chosen]
    rows = (weights.ravel(), corners.ravel(), np.arange(0, corners.size + 1, 3))
    return Canvas(mask, sparse.csr_array(rows, shape=(size * size, len(wireframe.mean))))


def _nearest_inside(mask: Array) -> Array:
    """For each pixel, the rank of the nearest one in the mask. Repeating the rim adds no edge."""
    outside = np.asarray(~mask, np.uint8)
    _, labels = cv2.distanceTransformWithLabels(
        outside, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels - 1


def _sample(image: Image, positions: Array) -> Image:
    where, border = positions.astype(np.float32, copy=False), cv2.BORDER_REPLICATE
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, None, border)  # type: ignore[return-value]
