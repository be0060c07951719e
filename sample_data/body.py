"""The ears, the neck and the shoulders, which the head's mesh leaves out."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from shapewright.engine.records import Array
from shapewright.engine.shape.head import Pose
from shapewright.engine.shape.head.anatomy import bump, ramp
from shapewright.sample_data.portrait import Identity
from shapewright.sample_data.sheet import Sheet, clouds, curve, muted_hue

# Height y; half width; z of the middle; half depth.
_TORSO = np.array(
    [
        [30, 54, 88, 52],
        [80, 53, 80, 52],
        [112, 52, 82, 54],
        [134, 60, 91, 57],
        [152, 98, 102, 66],
        [176, 165, 106, 80],
        [225, 205, 104, 98],
        [330, 220, 100, 112],
        [600, 220, 100, 112],
    ],
    float,
)
_NECK_PIVOT = np.array([0.0, 60.0, 85.0])
SHIRT_CORNER, SHIRT_EXTENT = np.array([-125.0, 105.0]), np.array([250.0, 130.0])


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh in the camera's axes, with the head's origin as its own."""

    vertices: Array
    triangles: Array
    places: Array
    """`(n, 2)`: where each vertex is on its sheet."""
    tint: Array
    """`(n, 3)`: multiplies the texture."""
    gloss: Array
    """`(n,)`: the strength of highlights."""


def ears(marks: Array, person: Identity, pose: Pose) -> list[Part]:
    """Both ears, behind the first and last of the `(68, 3)` landmarks."""
    size, flare = np.random.default_rng(person.seed).uniform([0.85, 0.32], [1.02, 0.6])
    turn, ring = np.meshgrid(np.linspace(0, 2 * np.pi, 25), np.linspace(0, 1, 14))
    out = np.interp(ring, [0, 0.85, 0.93, 1], [0, 1, 1, 0.75])
    down = 29 * size * out * np.sin(turn)
    back = 17 * size * out * np.cos(turn) * (1 - 0.009 * down) + 11 - 0.12 * down
    rim = np.interp(
        ring, [0, 0.3, 0.5, 0.64, 0.76, 0.85, 0.93, 1], [-4, -3, 2.5, -1.5, 2.5, 2, -1, -8]
    )
    lobe = ramp(down, 12, 22)
    lift = rim + lobe * (ring < 0.85) * (1.5 - rim)
    local = np.stack([flare * back + lift - 0.1 * down, down + 16, 0.85 * back + 5], -1)
    hollow = 0.75 * bump(back, down, (10, 3), (8, 10))
    hollow += 0.4 * np.exp(-(((ring - 0.62) / 0.08) ** 2)) * (1 - lobe)
    tint = [1.0, 0.95, 0.94] - hollow.reshape(-1, 1) * [0.42, 0.5, 0.5]
    parts = []
    for side, root in ((-1, marks[0]), (1, marks[16])):
        vertices = (root + local.reshape(-1, 3) * [side, 1, 1]) @ pose.rotation.T
        places = np.tile([0.0, -80.0], (len(vertices), 1))
        triangles = _quads(*ring.shape)[:, ::-side]
        parts.append(Part(vertices, triangles, places, tint, np.full(len(vertices), 0.3)))
    return parts


def torso(marks: Array, person: Identity, pose: Pose) -> Part:
    """The neck and the shoulders, sized to the jaw of the `(68, 3)` landmarks."""
    y, width, middle, depth = (part[:, None] for part in curve(_TORSO).T)
    angle = np.linspace(-np.pi, np.pi, 61)
    angle -= 0.45 * np.sin(angle)
    breadth = (0.88 + 0.2 * person.build) * (marks[12, 0] - marks[4, 0]) / 114
    x, z = breadth * width * np.sin(angle), middle - depth * np.cos(angle)
    upright = np.stack(np.broadcast_arrays(x, y, z), -1).reshape(-1, 3)
    vertices = hang(upright, pose)
    reach, strength = np.random.default_rng(person.seed).uniform([10, 0.6], [32, 2])
    below_jaw = upright[:, 1] + 0.011 * upright[:, 0] ** 2 - marks[8, 1]
    tint = 0.98 - np.outer(strength * ramp(below_jaw, reach, -4), [0.14, 0.17, 0.18])
    places = upright[:, :2] / [breadth, 1]
    return Part(vertices, _quads(*x.shape), places, tint, np.zeros(len(vertices)))


def hang(points: Array, pose: Pose) -> Array:
    """Turn `(..., 3)` points with the head above the neck, and with the shoulders below it."""
    with_head = points @ pose.rotation.T
    lean = Pose(0.35 * pose.yaw, 0.15 * pose.pitch, 0.4 * pose.roll).rotation
    with_body = (points - _NECK_PIVOT) @ lean.T + pose.rotation @ _NECK_PIVOT
    return with_head + ramp(points[..., 1:2], 40, 150) * (with_body - with_head)


def paint_shirt(person: Identity, density: float, rng: Generator) -> Sheet:
    width, height = (SHIRT_EXTENT * density).astype(int).tolist()
    sheet = Sheet(np.full((height, width, 3), person.skin, np.float32), SHIRT_CORNER, density)
    color = np.clip(rng.uniform(0.18, 0.85) + muted_hue(rng, 0.12), 0.06, 0.95)
    wide, deep, round_ = rng.uniform([62, 160, 0.55], [78, 192, 0.85])
    low = 132 + round_ * (deep - 132)
    neckline = curve(
        [[-wide, 132], [-0.62 * wide, low], [0, deep], [0.62 * wide, low], [wide, 132]]
    )
    cloth = np.concatenate([neckline, [[140, 120], [140, 260], [-140, 260], [-140, 120]]])
    sheet.shade(neckline, 3, 0.7, 0.6, blur=3)
    sheet.fill(cloth, color)
    sheet.shade(neckline + np.array([0, 9]), 1, 0.8, blur=1.2)
    sheet.pixels[:] *= 1 + 0.015 * clouds(rng, (6, 24), (width, height))[..., None]
    return sheet


def _quads(rows: int, columns: int) -> Array:
    """The triangles of a grid of vertices."""
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)
