"""Warps from a fixed reference shape to any other (Ionita and Corcoran, §3.3 and eq. A.1 to A.4).

The reference never changes, so for both kinds the place where each texture pixel is read is one
precomputed matrix times the landmarks.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Image, Points

WARP_LABELS = {"affine": "Piecewise affine", "spline": "Thin-plate spline"}
WARPS = tuple(WARP_LABELS)
# Landmarks this close, for the shape's size, count as one: the spline could not tell them apart.
_SAME_POINT = 1e-4
_RIM_DIRECTIONS = 16


@dataclass(frozen=True, eq=False)
class Warp:
    reference: Points
    """`(n, 2)`, in the pixels of `mask`."""
    triangles: Array
    """`(t, 3)`: indices of landmarks."""
    mask: Array
    """`(height, width)`: the pixels that belong to the texture."""
    matrix: Array
    """`(p, n)`: a row for each pixel of the mask, in reading order."""

    def positions(self, points: Points) -> Array:
        """`(p, 2)`: where each texture pixel lies on an object with these (complete) landmarks."""
        return self.matrix @ points.astype(self.matrix.dtype)

    def texture(self, image: Image, points: Points) -> Array:
        """`(p,)` or `(p, 3)` float32: the object's shape-free texture, without aliasing.

        Beyond the image, its edge is repeated.
        """
        pixels_each = np.sqrt(points.var(axis=0).sum() / self.reference.var(axis=0).sum())
        positions = self.positions(points)
        last = np.array(image.shape[1::-1]) - 1
        left, top = np.clip(positions.min(axis=0) - 2 * pixels_each, 0, last).astype(int)
        right, bottom = np.clip(positions.max(axis=0) + 2 * pixels_each, 0, last).astype(int) + 2
        region = image[top:bottom, left:right]
        size = np.array(region.shape[1::-1])
        reduced = np.maximum(np.rint(size / max(pixels_each, 1)), 1).astype(int)
        pixels = cv2.resize(region, reduced.tolist(), interpolation=cv2.INTER_AREA)
        where = self.picture((positions - (left, top) + 0.5) * reduced / size - 0.5)
        return cv2.remap(
            pixels.astype(np.float32),
            where.astype(np.float32),
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )[self.mask]

    def picture(self, texture: Array, background: float = 0) -> Array:
        """Lay a `(p, ...)` texture out as a `(height, width, ...)` picture."""
        picture = np.full(self.mask.shape + texture.shape[1:], background, texture.dtype)
        picture[self.mask] = texture
        return picture

    def folded_triangles(self, points: Points) -> int:
        """How many triangles these landmarks turn inside out."""
        before, after = (_areas(shape[self.triangles]) for shape in (self.reference, points))
        return int(np.sum(before * after < 0))

    def bending_energy(self, points: Points) -> float:
        """The spline's integral of squared second derivatives (eq. A.2), at the reference's size.

        Zero for any affine change, and the same wherever and however large the object is.
        """
        unit = _unit(self.reference, self.reference)
        weights = _spline_solution(unit)[: len(unit)] @ _unit(points, points)
        return max(0.0, float(8 * np.pi * np.sum(weights * (_kernel(unit, unit) @ weights))))


def build_warp(shape: Points, size: int, kind: str = "affine", margin: float = 0.0) -> Warp:
    """The warp onto `shape`, scaled and centered to fill a square of `size` pixels.

    `kind` is `affine` (piecewise) or `spline` (thin-plate). The texture covers the shape's convex
    hull, and a `margin` around it as a share of the shape's longer side.
    """
    if kind not in WARPS:
        raise ShapewrightError(f"There is no warp {kind!r}. Choose from {', '.join(WARPS)}.")
    low, high = shape.min(axis=0), shape.max(axis=0)
    side = (size - 1) / (1 + 2 * margin)
    reference = (shape - (low + high) / 2) * side / (high - low).max() + (size - 1) / 2
    corners = np.vstack([reference, _rim(reference, margin * side)]) if margin else reference
    if _is_flat(corners):
        raise ShapewrightError("The landmarks lie on one line, so they enclose no texture to warp.")
    mesh = Delaunay(corners)
    pixels = np.mgrid[:size, :size][::-1].reshape(2, -1).T.astype(float)
    inside = mesh.find_simplex(pixels) >= 0
    if kind == "spline":
        matrix = spline_matrix(reference, pixels[inside])
    else:
        # Corners on the rim are not landmarks: they follow them along the spline.
        follow = np.vstack([np.eye(len(shape)), spline_matrix(reference, corners[len(shape) :])])
        matrix = _barycentric(mesh, pixels[inside]) @ follow
    triangles = mesh.simplices[(mesh.simplices < len(shape)).all(axis=1)]
    return Warp(reference, triangles, inside.reshape(size, size), matrix.astype(np.float32))


def spline_matrix(reference: Points, places: Points) -> Array:
    """`(m, n)`: times any landmarks, where the thin-plate spline takes `(m, 2)` places (A.1)."""
    unit, places = _unit(reference, reference), _unit(places, reference)
    terms = np.hstack([_kernel(places, unit), np.ones((len(places), 1)), places])
    return terms @ _spline_solution(unit)


def _spline_solution(unit: Points) -> Array:
    """`(n + 3, n)`: turns landmarks into the spline's weights and its affine part (eq. A.4)."""
    same = cdist(unit, unit) < _SAME_POINT
    unit = unit[same.argmax(axis=1)]
    affine = np.hstack([np.ones((len(unit), 1)), unit])
    system = np.block([[_kernel(unit, unit), affine], [affine.T, np.zeros((3, 3))]])
    # The pseudoinverse averages coinciding landmarks, where an inverse would not exist.
    return np.linalg.pinv(system, rcond=1e-13, hermitian=True)[:, : len(unit)]


def _kernel(places: Points, centers: Points) -> Array:
    """r² log r, which is 0 at r = 0."""
    squared = cdist(places, centers, "sqeuclidean")
    return xlogy(squared, squared) / 2


def _unit(points: Points, shape: Points) -> Points:
    return (points - shape.mean(axis=0)) / np.sqrt(shape.var(axis=0).sum())


def _barycentric(mesh: Delaunay, places: Points) -> Array:
    holder = mesh.find_simplex(places)
    transform = mesh.transform[holder]
    two = np.einsum("pij,pj->pi", transform[:, :2], places - transform[:, 2])
    matrix = np.zeros((len(places), len(mesh.points)))
    np.put_along_axis(matrix, mesh.simplices[holder], np.c_[two, 1 - two.sum(axis=1)], axis=1)
    return matrix


def _rim(points: Points, width: float) -> Points:
    """Corners of the convex hull, grown by `width`."""
    angles = np.arange(_RIM_DIRECTIONS) * 2 * np.pi / _RIM_DIRECTIONS
    outward = np.c_[np.cos(angles), np.sin(angles)]
    return points[(outward @ points.T).argmax(axis=1)] + width * outward


def _is_flat(points: Points) -> bool:
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return len(points) < 3 or bool(spread[1] < _SAME_POINT * spread[0])


def _areas(corners: Array) -> Array:
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
