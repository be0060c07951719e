"""The head as a triangle mesh with the 68 iBUG landmarks among its vertices."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from shapewright.engine.records import Array, Points
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.head import anatomy
from shapewright.engine.shape.head.camera import Camera, Pose
from shapewright.engine.shape.head.units import action_units, shape_units

JAW = 17
"""The first 17 landmarks are the jaw's."""
# The rim is steep, so the first steps inward from it are short.
_TRACK_STEPS = 22 * np.linspace(0, 1, 14) ** 2
# Every point of the bare head can be seen from here.
_INSIDE = np.array([0.0, 25.0, 55.0])


@dataclass(frozen=True, eq=False)
class Head:
    """A closed mesh whose vertices are `mean + shape · shape_units + action · action_units`."""

    mean: Array
    """`(n, 3)`."""
    triangles: Array
    """`(t, 3)` vertex indices; the right-hand rule gives the outward normal."""
    mirror: Array
    """`(n,)`: each vertex's partner on the other side."""
    shape_names: tuple[str, ...]
    shape_units: Array
    """`(s, n, 3)`, each one standard deviation between people."""
    action_names: tuple[str, ...]
    action_units: Array
    """`(a, n, 3)`, each the full movement."""
    landmarks: Array
    """`(68,)`: the vertex of each iBUG point in a frontal view."""
    jaw_tracks: Array
    """`(17, k)`: the vertices that each jaw point slides over, from the jaw line to the front."""

    def vertices(self, shape: Array | None = None, action: Array | None = None) -> Array:
        """The `(n, 3)` vertices for weights in the order of `shape_names` and `action_names`."""
        vertices = self.mean.copy()
        for weights, units in ((shape, self.shape_units), (action, self.action_units)):
            if weights is not None:
                vertices += np.tensordot(weights, units, 1)
        return vertices

    def action(self, weights: Mapping[str, float]) -> Array:
        """The weights of all action units, from those of a few by name."""
        action = np.zeros(len(self.action_names))
        action[[self.action_names.index(name) for name in weights]] = list(weights.values())
        return action

    def landmarks_at(self, vertices: Array, pose: Pose) -> Array:
        """The `(68,)` vertices that a person would label in this pose.

        Where the jaw line turns out of sight, its points slide onto the visible outline.
        """
        view = pose.rotation[:2].T
        along = np.gradient(vertices[self.landmarks[:JAW], :2], axis=0) @ view[:2]
        outward = np.stack([-along[:, 1], along[:, 0]], axis=-1)
        reach = np.einsum("jkd,jd->jk", vertices[self.jaw_tracks] @ view, outward)
        outermost = self.jaw_tracks[np.arange(JAW), reach.argmax(axis=1)]
        return np.concatenate([outermost, self.landmarks[JAW:]])

    def points(self, vertices: Array, camera: Camera) -> Points:
        """The `(68, 2)` iBUG points in the image."""
        return camera.project(vertices[self.landmarks_at(vertices, camera.pose)])


@cache
def build_head(spacing: float = 8.0) -> Head:
    """The built-in head, with vertices about `spacing` millimeters apart on the face.

    Every spacing samples the same surface and has the same landmarks and units.
    """
    tracks = _jaw_tracks()
    features = anatomy.skull_front(*np.array(list(anatomy.FEATURES.values())).T)
    fixed = np.concatenate([tracks.reshape(-1, 3), features])
    bare = _add_apart(_add_apart(fixed, _lip_rims(spacing), 0.3 * spacing), _grid(spacing), 0.6)
    half = anatomy.add_face(bare)

    off_middle = np.flatnonzero(half[:, 0] > 0)
    mirror = np.concatenate([np.arange(len(half)), off_middle])
    mirror[off_middle] = len(half) + np.arange(len(off_middle))
    mean = np.concatenate([half, half[off_middle] * [-1, 1, 1]])
    triangles = _triangulate(bare)

    right_tracks = np.arange(len(fixed) - len(features)).reshape(tracks.shape[:2])
    known = [*anatomy.JAW_HEIGHTS, *anatomy.FEATURES]
    landmarks = np.empty(IBUG_68.n_points, int)
    landmarks[known] = [*right_tracks[:, 0], *range(right_tracks.size, len(fixed))]
    landmarks[np.array(IBUG_68.mirror)[known]] = mirror[landmarks[known]]

    shapes, actions = shape_units(mean), action_units(mean)
    return Head(
        mean=mean,
        triangles=np.concatenate([triangles, mirror[triangles][:, ::-1]]),
        mirror=mirror,
        shape_names=tuple(shapes),
        shape_units=np.stack(list(shapes.values())),
        action_names=tuple(actions),
        action_units=np.stack(list(actions.values())),
        landmarks=landmarks,
        jaw_tracks=np.concatenate([mirror[right_tracks[:0:-1]], right_tracks]),
    )


def _jaw_tracks() -> Array:
    """`(9, k, 3)`: from the chin and each jaw point, inward at right angles to the outline."""
    y = np.array(list(anatomy.JAW_HEIGHTS.values()))
    rim = np.stack([anatomy.section(y)[0].round(6), y], axis=-1)
    along = np.gradient(rim, axis=0)
    along[0] = 1, 0
    inward = along[:, ::-1] * [1, -1] / np.linalg.norm(along, axis=1, keepdims=True)
    seen = rim[:, None] + _TRACK_STEPS[:, None] * inward[:, None]
    return anatomy.skull_front(*seen.reshape(-1, 2).T).reshape(len(y), -1, 3)


def _lip_rims(spacing: float) -> Array:
    """A row of vertices on each lip, so that the mouth opens between them."""
    x = np.arange(0, anatomy.INNER_MOUTH_CORNER, min(0.7 * spacing, 4.0))
    line = anatomy.mouth_line(x)
    return anatomy.skull_front(np.tile(x, 2), np.concatenate([line - 0.2, line + 0.2]))


def _grid(spacing: float) -> Array:
    """Rows and columns over the bare head, closest around the nose."""
    heights = [anatomy.CROWN, -102, -85, -30, 30, 50, 108, 116, anatomy.CHIN]
    y = _graded(heights, spacing * np.array([0.4, 1.2, 2.4, 1.1, 0.8, 0.9, 0.9, 0.3]))[1:-1]
    turns = np.minimum(spacing * np.array([0.011, 0.015, 0.03, 0.1]), 0.4)
    angle = _graded([0, 0.4, 0.9, 1.8, np.pi], turns)
    angle, y = (part.ravel() for part in np.meshgrid(angle, y))
    points = anatomy.skull(np.append(angle, 0), np.append(y, anatomy.CROWN)).round(6)
    on_mouth = np.abs(points[:, 1] - anatomy.mouth_line(points[:, 0])) < 0.5 * spacing
    return points[~(on_mouth & (points[:, 0] < anatomy.INNER_MOUTH_CORNER) & (points[:, 2] < 30))]


def _graded(edges: list[float], steps: Array) -> Array:
    """Values from the first edge to the last, `steps` apart between each pair of edges."""
    count = np.concatenate([[0], np.cumsum(np.diff(edges) / steps)])
    return np.interp(np.linspace(0, count[-1], round(count[-1]) + 1), count, edges)


def _add_apart(kept: Array, new: Array, distance: float) -> Array:
    return np.concatenate([kept, new[KDTree(kept).query(new)[0] > distance]])


def _triangulate(half: Array) -> Array:
    """Delaunay triangles on the sphere of directions, without the cut along the middle."""
    directions = half - _INSIDE
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    triangles = ConvexHull(directions).simplices
    triangles = triangles[half[triangles, 0].max(axis=1) > 0]
    inward = np.linalg.det(directions[triangles]) < 0
    return np.where(inward[:, None], triangles[:, ::-1], triangles)
