"""Light at each vertex: a soft lamp that casts shadows, the surroundings, and highlights."""

from functools import lru_cache

import cv2
import numpy as np

from shapewright.engine.records import Array
from shapewright.engine.shape.head import Pose
from shapewright.sample_data import raster
from shapewright.sample_data.portrait import Light

_GAMMA = 2.2
_MAP_SIDE, _MAP_SCALE = 200, 0.5
_TURNS = 2.4 * np.arange(12)
_DISC = np.sqrt((np.arange(12) + 0.5) / 12) * np.stack([np.cos(_TURNS), np.sin(_TURNS)])
# Red light travels farthest under the skin, which warms the edges of shadows.
_SCATTER = np.array([1.0, 0.86, 0.82], np.float32)


@lru_cache(maxsize=8)
def lamp_axes(light: Light) -> Array:
    """The 3×3 matrix whose columns are the lamp's right, down and forward directions."""
    return Pose(light.azimuth, light.elevation).rotation.astype(np.float32)


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    sums = raster.summed_normals(vertices, triangles)
    return sums / np.sqrt(np.einsum("nd,nd->n", sums, sums) + 1e-12)[:, None]


def sunlit(vertices: Array, normals: Array, triangles: Array, lines: Array, light: Light) -> Array:
    """From 0 to 1: how much of the lamp each vertex sees past the triangles and the lines."""
    axes = lamp_axes(light) * _MAP_SCALE
    shift = np.float32(_MAP_SIDE / 2) - np.array([0, 40, 50], np.float32) @ axes
    depth = np.full((_MAP_SIDE, _MAP_SIDE), raster.FAR, np.float32)
    raster.rasterize(depth, np.empty(depth.shape, np.int32), vertices @ axes + shift, triangles)
    unused = np.zeros((*depth.shape, 4), np.float32)
    opaque = np.ones((*lines.shape[:2], 4), np.float32)
    raster.draw_strands(unused, depth, lines @ axes + shift, opaque, 1.5)
    x, y, z = ((vertices + 2 * normals) @ axes + shift).T
    spread = (1.5 + 7 * light.softness) * _MAP_SCALE
    taps = (spread * _DISC[..., None]).astype(np.float32)
    nearest = cv2.remap(
        np.minimum(depth, 1000), x + taps[0], y + taps[1], cv2.INTER_NEAREST, borderValue=1000
    )
    return 1 - np.clip((z - nearest - spread) / 3, 0, 1).mean(axis=0)


def diffuse(normals: Array, lit: Array | float, light: Light) -> Array:
    """`(..., 3)`: what multiplies an sRGB color on surfaces that face this way."""
    wrap = 0.03 + 0.22 * light.softness
    facing = np.maximum((wrap - normals @ lamp_axes(light)[:, 2]) / (1 + wrap), 0) * lit
    around = 0.55 - 0.22 * normals[..., 1] - 0.48 * normals[..., 2].clip(max=-0.15)
    lamp = 1.18 * (1 - light.ambient) * facing
    scatter = _SCATTER + (1 - _SCATTER) * facing[..., None]
    linear = lamp[..., None] + (light.ambient * around)[..., None] * scatter
    return (linear * (light.exposure * np.array(light.color, np.float32))) ** (1 / _GAMMA)


def highlight(normals: Array, lit: Array | float, light: Light) -> Array:
    facing = np.maximum(normals @ _halfway(light), 0.2)
    sheen = 0.4 * facing**8 + 0.6 * facing ** (50 - 24 * light.softness)
    return 0.38 * (1 - light.ambient) * light.exposure * sheen * lit


def hair_shine(paths: Array, normals: Array, light: Light) -> Array:
    """`(k, n)`: a fiber shines where it lies across the light (Kajiya and Kay)."""
    along = np.gradient(paths, axis=1)
    squared_cosine = (along @ _halfway(light)) ** 2 / np.einsum("knd,knd->kn", along, along)
    facing = np.clip(0.3 - normals @ lamp_axes(light)[:, 2], 0, 1)
    return 0.5 * (1 - light.ambient) * light.exposure * facing * np.exp(-14 * squared_cosine)


def _halfway(light: Light) -> Array:
    between = -lamp_axes(light)[:, 2] - np.array([0, 0, 1], np.float32)
    return between / np.linalg.norm(between)
