"""Hair, as lines in the head's own axes."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from shapewright.engine.records import Array
from shapewright.engine.shape.head.anatomy import (
    CRANIUM_CENTER,
    CRANIUM_POWER,
    CRANIUM_RADII,
    ramp,
)
from shapewright.sample_data.portrait import Hair

_STEPS = 12
_LONG = 100.0


@dataclass(frozen=True, eq=False)
class Locks:
    """Bundles of hairs on the mean head. Each is drawn as several strands side by side."""

    paths: Array
    """`(k, n, 3)`."""
    normals: Array
    """`(k, n, 3)`: away from the scalp."""
    colors: Array
    """`(k, n, 3)`."""


def scalp(points: Array, hair: Hair) -> Array:
    """From 0 to 1: how thickly hair grows at `(n, 3)` points of the mean head."""
    around = np.degrees(np.arctan2(np.abs(points[:, 0]), CRANIUM_CENTER[2] - points[:, 2]))
    top = -hair.hairline
    edge = np.interp(
        around,
        [0, 20, 36, 48, 62, 74, 82, 88, 108, 135],
        [top, top + 2, top + 11, -44, -20, 6, 10, -12, -8, 55],
    )
    return ramp(points[:, 1], edge + 5, edge - 7)


def grow(hair: Hair, rng: Generator) -> Locks:
    """Comb locks from their roots: over the skull, away from the face, then straight down."""
    long = hair.length > _LONG
    roots = _roots(hair, 1500 if long else 3400, rng)
    count, steps = len(roots), _STEPS if long else _STEPS // 2
    on_top = ramp(roots[:, 1], -15, -80)
    trimmed = 0.7 + 0.3 * on_top if long else (0.2 + 0.8 * on_top) * (1 - 0.7 * hair.curl**2)
    stride = hair.length * rng.uniform(0.7, 1.1, count) * trimmed / steps
    layer = rng.random(count) * (0.7 + 0.3 * on_top if long else 0.3 + 0.7 * on_top)
    side = np.where(roots[:, 0] > hair.parting, 1.0, -1.0)
    stray = rng.normal(0, 0.08 + (0.2 if long else 0.6) * hair.curl**2, (count, 3))
    point, paths, normals = roots, [], []
    for step in range(steps + 1):
        rise = 1 - np.exp(-step / (1 if long else 1.8))
        over_ears = 9 * long * ramp(point[:, 1], -60, 0)
        point, normal = _on_skull(point, 1 + (hair.volume + over_ears) * layer * rise)
        paths.append(point)
        normals.append(normal)
        flow = _combed(point, side, hair) + stray * (point[:, 1:2] < 0)
        flow -= normal * _dot(flow, normal)
        point = point + flow * (stride[:, None] / np.sqrt(_dot(flow, flow)))
    path = np.stack(paths, axis=1)
    shade = (0.7 + 0.5 * layer + rng.normal(0, 0.08, count))[:, None]
    # Hair that hangs behind the neck lies in the head's shadow.
    shade = shade * (1 - 0.4 * ramp(path[..., 1], 0, 60) * ramp(path[..., 2], 90, 140))
    x, y, z = np.moveaxis(path, -1, 0)
    tidy = ~((np.abs(x) < 62) & (y > -20) & (z < 60)).any(axis=1)
    return Locks(
        paths=_curled(path, hair, rng)[tidy],
        normals=np.stack(normals, axis=1)[tidy],
        colors=shade[tidy, :, None] * hair.color,
    )


def _roots(hair: Hair, tries: int, rng: Generator) -> Array:
    """Random places on the scalp, closest together where the camera sees them."""
    roots, _ = _on_skull(CRANIUM_CENTER + rng.normal([0, -22, -18], 60, (tries, 3)), 0.0)
    return roots[(scalp(roots, hair) > rng.uniform(0.15, 0.8, tries)) & (roots[:, 1] < 12)]


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("nd,nd->n", first, second)[:, None]


def _combed(points: Array, side: Array, hair: Hair) -> Array:
    """The direction in which the hair lies."""
    _, y, z = points.T
    near_face = ramp(z, 72, 40)
    sweep = hair.sweep if hair.length < _LONG else 0.3 + 0.45 * hair.sweep
    back = near_face * (sweep + 1.8 * ramp(y, -68, -25))
    down = 0.25 + 0.75 * ramp(y, -85, -40) - near_face * max(sweep, 0) * ramp(y, -40, -65)
    return np.stack([side * ramp(y, -10, -70), down, back], axis=-1)


def _on_skull(points: Array, lift: Array | float) -> tuple[Array, Array]:
    """Move points onto the cranium, or onto a column below it, and `lift` them off it."""
    offset = points - CRANIUM_CENTER
    hanging = np.maximum(offset[:, 1], 0)
    offset[:, 1] -= hanging
    scaled = np.abs(offset / CRANIUM_RADII)
    offset /= ((scaled**CRANIUM_POWER).sum(1) ** (1 / CRANIUM_POWER))[:, None]
    normal = offset / np.sqrt(_dot(offset, offset))
    offset += normal * np.reshape(lift, (-1, 1))
    offset[:, 1] += hanging
    return CRANIUM_CENTER + offset, normal


def _curled(paths: Array, hair: Hair, rng: Generator) -> Array:
    along = np.linspace(0, 1, paths.shape[1])[:, None]
    waves = np.sin(paths[..., 1:2] / 13 + paths[:, :1] / 22, dtype=np.float32) * 7 * hair.curl
    coils = 3.5 * hair.curl**3 * rng.standard_normal(paths.shape, np.float32)
    curled = paths + (waves + coils) * (along * min(hair.length / 60, 1))
    # Long hair falls in toward the neck.
    curled[..., 0] *= 1 - 0.24 * ramp(paths[..., 1], 0, 130) * ramp(paths[..., 2], 40, 110)
    return curled
