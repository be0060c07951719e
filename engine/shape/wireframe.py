"""3D face wireframes: the built-in head, or one from a `.wfm` file, in the head's own axes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.wfm import Wfm, parse_wfm
from shapewright.engine.records import Array, Points
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.head import build_head

_CANDIDE_VERTICES = 113
# The vertices of Candide-3 whose mean is each iBUG point with x ≥ 0.
_ON_CANDIDE = {
    **{8: [10], 9: [32], 10: [32, 32, 30], 11: [32, 30, 30], 12: [30], 13: [30, 28], 14: [28]},
    **{
        15: [28, 28, 29],
        16: [28, 29, 29, 29, 29],
        22: [17],
        23: [17, 17, 16, 18],
        24: [17, 16, 16, 18],
    },
    **{25: [16, 16, 15], 26: [15], 27: [4, 94], 28: [94, 94, 94, 94, 94, 5], 29: [94, 5, 5, 94, 5]},
    **{30: [5], 33: [6], 34: [6, 111], 35: [111, 111, 26], 42: [23], 43: [105, 21], 44: [97, 21]},
    **{45: [20], 46: [99, 22], 47: [107, 22], 51: [7], 52: [33], 53: [79, 79, 79, 31], 54: [31]},
    **{55: [85, 85, 85, 31], 56: [85, 8], 57: [8], 64: [88]},
    # Its closed lips coincide, so these lie just inside each lip.
    **{62: [*[87] * 9, 7], 63: [*[81, 87] * 5, 33], 65: [*[83, 40] * 5, 85], 66: [*[40] * 9, 8]},
}
# A file gives its shape units no spread. Each is taken to move a vertex this far at most.
_DEVIATION_MM = 2.5
_STRETCH = 0.05
_PLACES_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Wireframe:
    """Vertices are `mean + weights · units`, in millimeters, with x right, y down and z away."""

    name: str
    mean: Array
    triangles: Array
    unit_names: tuple[str, ...]
    units: Array
    """`(u, n, 3)`: the shape units, each one standard deviation, then the action units."""
    n_shape_units: int
    ibug: Points
    """`(68, 2)`: where the iBUG points lie, seen from the front."""

    def vertices(self, weights: Array) -> Array:
        return self.mean + np.tensordot(weights, self.units, 1)


@dataclass(frozen=True, eq=False)
class Anchors:
    """Places on a wireframe's surface, which move with their triangles."""

    corners: Array
    weights: Array
    """Both `(m, 3)`."""
    inside: Array
    """`(m,)`: False for a place beside the wireframe, which is held at the edge."""

    def of(self, values: Array) -> Array:
        """Interpolate `(n, ...)` values at the vertices."""
        return np.einsum("mc,mc...->m...", self.weights, values[self.corners])


@cache
def built_in_wireframe() -> Wireframe:
    head = build_head()
    return Wireframe(
        "Built-in head",
        head.mean,
        head.triangles,
        head.shape_names + head.action_names,
        np.concatenate([head.shape_units, head.action_units]),
        len(head.shape_names),
        head.mean[head.landmarks, :2],
    )


def load_wireframe(data: bytes, name: str) -> Wireframe:
    """The wireframe in a `.wfm` file's bytes, at the built-in head's size and place."""
    file = parse_wfm(data, name)
    vertices = file.vertices * (1, -1, -1)
    used = vertices[np.unique(file.triangles)]
    triangles = _facing_front(vertices, file.triangles)
    if not len(triangles):
        raise ShapewrightError(f"{name} covers no area, seen along z. Turn the face toward +z.")
    own, ibug = built_in_wireframe().ibug, _ibug_on(vertices, used)
    scale = np.sqrt(own.var(axis=0).sum() / ibug.var(axis=0).sum())
    middle = (used[:, 0].min() + used[:, 0].max()) / 2
    origin = np.array([middle, ibug[36:48, 1].mean(), np.median(used[:, 2])])
    mean = (vertices - origin) * scale
    shapes, actions = _units_of(file, mean, scale)
    names, units = zip(*shapes, *actions, strict=True)
    ibug = (ibug - origin[:2]) * scale
    return Wireframe(name, mean, triangles, names, np.stack(units), len(shapes), ibug)


def anchor(wireframe: Wireframe, places: Points) -> Anchors:
    """The surface that is seen at `(m, 2)` places from the front."""
    areas = frontal_areas(wireframe.mean, wireframe.triangles)
    triangles = wireframe.triangles[areas < -1e-6]
    corners = wireframe.mean[triangles]
    to_weights = np.linalg.inv(np.dstack([corners[..., :2], np.ones(triangles.shape)]))
    found = []
    for start in range(0, len(places), _PLACES_AT_ONCE):
        some = places[start : start + _PLACES_AT_ONCE]
        low, high = some.min(axis=0) - 30, some.max(axis=0) + 30
        near = np.flatnonzero(
            ((corners[..., :2].max(axis=1) > low) & (corners[..., :2].min(axis=1) < high)).all(1)
        )
        near = near if len(near) else np.arange(len(triangles))
        weights = np.c_[some, np.ones(len(some))] @ to_weights[near]
        inside = weights.min(axis=2) > -1e-9
        depth = (weights * corners[near, None, :, 2]).sum(axis=2)
        held = weights.clip(0) / weights.clip(0).sum(axis=2, keepdims=True)
        apart = np.linalg.norm(held @ corners[near, :, :2] - some, axis=2)
        best = np.where(inside, depth - 1e6, apart).argmin(axis=0)
        each = np.arange(len(some))
        found.append((triangles[near[best]], held[best, each], inside[best, each]))
    return Anchors(*map(np.concatenate, zip(*found, strict=True)))


def frontal_areas(vertices: Array, triangles: Array) -> Array:
    """Negative for the triangles that face the viewer."""
    return np.linalg.det(np.diff(vertices[triangles, :2], axis=1)) / 2


def _facing_front(vertices: Array, triangles: Array) -> Array:
    """Files wind their triangles either way, and repeat vertices to make flat ones."""
    areas = frontal_areas(vertices, triangles)
    wound = np.where(areas[:, None] > 0, triangles[:, ::-1], triangles)
    return wound[np.abs(areas) > 1e-6 * np.abs(areas).max()]


def _ibug_on(vertices: Array, used: Array) -> Points:
    """By Candide-3's numbering; on any other face, from its width and its chin."""
    if len(vertices) == _CANDIDE_VERTICES:
        half = np.array([vertices[blend, :2].mean(axis=0) for blend in _ON_CANDIDE.values()])
        points = np.empty((IBUG_68.n_points, 2))
        points[np.array(IBUG_68.mirror)[list(_ON_CANDIDE)]] = half * (-1, 1)
        points[list(_ON_CANDIDE)] = half
        brow, eye, nose, lip, chin = points[[24, 45, 30, 57, 8], 1]
        if brow < eye < nose < lip < chin and points[45, 0] > 0:
            return points
    own = built_in_wireframe().ibug
    left, right = used[:, 0].min(), used[:, 0].max()
    scale = (right - left) / np.ptp(own[:, 0])
    return (own - own[8]) * scale + ((left + right) / 2, used[:, 1].max())


def _units_of(file: Wfm, mean: Array, scale: float) -> list[list[tuple[str, Array]]]:
    # Candide scales each axis apart, where our camera has one scale.
    shapes = [("width", _STRETCH * mean * (1, 0, 0)), ("length", _STRETCH * mean * (0, 1, 0))]
    shapes += [
        (name, unit * (1, -1, -1) * _DEVIATION_MM / np.abs(unit).max())
        for name, unit in file.shape_units
        if unit.any()
    ]
    # MPEG-4's parameters repeat the action units point by point, in other lengths.
    actions = [
        (name, unit * (1, -1, -1) * scale)
        for name, unit in file.animation_units
        if not name.upper().startswith("FAP")
    ]
    return [shapes, actions]
