"""What the cascade sees at a landmark: a grid of histograms of gradient orientation."""

import math
from functools import cache

import numpy as np

from shapewright.engine.compiling import kernel
from shapewright.engine.fitting.cascade.lanes import (
    WIDTH,
    interpolate,
    larger,
    load,
    root,
    smaller,
    spread,
    store,
)
from shapewright.engine.fitting.cascade.pyramid import LEVELS
from shapewright.engine.records import Array

ORIENTATIONS = 8
# Gradients below about this many gray levels count as flat, and are not amplified.
FLAT_GRADIENT = 0.2
# The pyramid level is chosen so that a patch steps over 0.7 to 1.4 of its pixels.
LEVEL_BIAS = 1.4
# Samples stop just short of the last pixel, since each also reads its right and lower neighbors.
INSIDE_EDGE = 1.002
_DIAGONAL = math.sqrt(2)


@cache
def pooling_weights(cells: int) -> Array:
    """`(cells, side)`: each cell's triangular share of a patch's rows or columns of gradients."""
    side = 4 * cells - 2
    spacing = side / (cells + 0.5)
    centers = (np.arange(cells) - (cells - 1) / 2) * spacing
    offsets = np.arange(side) - (side - 1) / 2 - centers[:, None]
    return np.maximum(0, 1 - np.abs(offsets) / spacing).astype(np.float32)


def descriptor_length(cells: int) -> int:
    return cells * cells * ORIENTATIONS


@kernel
def workspace(pooling: Array) -> tuple[Array, Array, Array, Array]:
    """The frames that `describe` reads, two arrays for its own use, and its result."""
    cells, side = pooling.shape
    return (
        np.zeros((6, WIDTH), np.float32),
        np.empty((side + 2) ** 2 * WIDTH, np.float32),
        np.empty(side * cells * ORIENTATIONS * WIDTH, np.float32),
        np.empty((cells * cells * ORIENTATIONS, WIDTH), np.float32),
    )


@kernel
def describe(
    pixels: Array,
    width: int,
    height: int,
    step: float,
    pooling: Array,
    work: tuple[Array, Array, Array, Array],
) -> None:
    """Describe sixteen patches of a pyramid, whose samples lie about `step` pixels apart.

    Each patch's frame is its center, its step to the right and its step down, as x and y.
    """
    frames, patch, rows, result = work
    start, scale = 0, 1.0
    for _ in range(LEVELS - 1):
        if step * scale * LEVEL_BIAS >= 2:
            start += width * height
            width, height, scale = width // 2, height // 2, scale / 2
    _sample(pixels, start, width, height, scale, frames, pooling.shape[1] + 2, patch)
    _pool_along_rows(patch, pooling, rows)
    _pool_down_and_normalize(rows, pooling, result)


@kernel
def _sample(
    pixels: Array,
    start: int,
    width: int,
    height: int,
    scale: float,
    frames: Array,
    side: int,
    patch: Array,
) -> None:
    right_x, right_y = load(frames, 2 * WIDTH) * scale, load(frames, 3 * WIDTH) * scale
    down_x, down_y = load(frames, 4 * WIDTH) * scale, load(frames, 5 * WIDTH) * scale
    half = (side - 1) / 2
    corner_x = (load(frames, 0) + 0.5) * scale - 0.5 - (right_x + down_x) * half
    corner_y = (load(frames, WIDTH) + 0.5) * scale - 0.5 - (right_y + down_y) * half
    for row in range(side):
        x, y = corner_x + down_x * row, corner_y + down_y * row
        for column in range(side):
            # Beyond the border the edge pixels repeat, so the border itself makes no edge.
            inside_x = smaller(larger(x, 0), width - INSIDE_EDGE)
            inside_y = smaller(larger(y, 0), height - INSIDE_EDGE)
            value = interpolate(pixels, start, width, inside_x, inside_y)
            store(patch, (row * side + column) * WIDTH, value)
            x, y = x + right_x, y + right_y


@kernel
def _pool_along_rows(patch: Array, pooling: Array, rows: Array) -> None:
    """Split each gradient between its two nearest of eight directions, and sum by cell."""
    cells, side = pooling.shape
    line = (side + 2) * WIDTH
    for cell in range(cells):
        first, last = _support(pooling, cell)
        for row in range(side):
            e = se = s = sw = w = nw = n = ne = spread(0)
            for column in range(first, last):
                at, weight = (row + 1) * line + (column + 1) * WIDTH, pooling[cell, column]
                east = (load(patch, at + WIDTH) - load(patch, at - WIDTH)) * weight
                south = (load(patch, at + line) - load(patch, at - line)) * weight
                west, north = 0 - east, 0 - south
                across, along = larger(east, west), larger(south, north)
                e, w = e + larger(east - along, 0), w + larger(west - along, 0)
                s, n = s + larger(south - across, 0), n + larger(north - across, 0)
                se, sw = se + larger(smaller(south, east), 0), sw + larger(smaller(south, west), 0)
                ne, nw = ne + larger(smaller(north, east), 0), nw + larger(smaller(north, west), 0)
            at = (row * cells + cell) * ORIENTATIONS * WIDTH
            for straight, diagonal in ((e, se), (s, sw), (w, nw), (n, ne)):
                store(rows, at, straight)
                store(rows, at + WIDTH, diagonal * _DIAGONAL)
                at += 2 * WIDTH


@kernel
def _pool_down_and_normalize(rows: Array, pooling: Array, result: Array) -> None:
    cells, side = pooling.shape
    per_row = cells * ORIENTATIONS
    total = spread(FLAT_GRADIENT * side * side)
    for cell in range(cells):
        first, last = _support(pooling, cell)
        for entry in range(per_row):
            pooled = spread(0)
            for row in range(first, last):
                pooled += load(rows, (row * per_row + entry) * WIDTH) * pooling[cell, row]
            store(result, (cell * per_row + entry) * WIDTH, pooled)
            total += pooled
    share = 1 / total
    for at in range(0, result.size, WIDTH):
        store(result, at, root(load(result, at) * share))


@kernel
def _support(pooling: Array, cell: int) -> tuple[int, int]:
    first, last = 0, pooling.shape[1]
    while pooling[cell, first] == 0:
        first += 1
    while pooling[cell, last - 1] == 0:
        last -= 1
    return first, last
