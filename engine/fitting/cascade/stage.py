"""A trained cascade, and how it runs.

In each stage, a small network for each anchor point reads the patch around it and says where the
point should move, how sure that is, and whether the patch shows this landmark at all. One linear
map then turns all those moves, and the current shape, into a plausible move of every point.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shapewright.engine.compiling import kernel
from shapewright.engine.fitting.cascade.descriptor import (
    describe,
    descriptor_length,
    pooling_weights,
    workspace,
)
from shapewright.engine.fitting.cascade.lanes import WIDTH, larger, load, spread, store
from shapewright.engine.fitting.cascade.pyramid import pyramid_around
from shapewright.engine.fitting.fitter import Trace
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.procrustes import to_complex

MOVE_X, MOVE_Y, LOG_SPREAD, MATCH = range(4)
OUTPUTS = 4
# The last stages judge the fit, and are all that a nearly right shape needs.
FINE_STAGES = 4
# An anchor that is less sure than usual, by more than the others are, is probably covered. Its
# reading gives way to what it would have read, had the others' verdict on its move been true.
DOUBT_ALLOWED = 0.1
DOUBT_STEEPNESS = 4.0
READING_OF_MOVE = 0.5
REMIXES = 3


@dataclass(frozen=True, eq=False)
class Stage:
    """Lengths are in object sizes. There are `a` anchors, `n` points and `h` hidden units."""

    patch_width: float
    cells: int
    anchors: Array
    """`(a,)`: the points whose patches are read."""
    hidden_weights: Array
    """`(a, descriptor length, h)`, int8."""
    hidden_bias: Array
    """`(a, h)`."""
    output_weights: Array
    """`(a, h, 4)`."""
    output_bias: Array
    """`(a, 4)`."""
    usual_log_spread: Array
    """`(a,)`: what each network says of an ordinary patch."""
    mixing: Array
    """`(2a + 2n + 1, 2n)`, float16: from the anchors' moves, the shape less its mean, and 1."""

    def check(self, n_points: int) -> None:
        """The kernels check no bounds, so arrays from a file are checked here."""
        a, h = self.hidden_bias.shape
        found = (self.anchors, self.hidden_weights, self.output_weights, self.output_bias)
        expected = [(a,), (a, descriptor_length(self.cells), h), (a, h, OUTPUTS), (a, OUTPUTS)]
        if not (
            [array.shape for array in found] == expected
            and self.usual_log_spread.shape == (a,)
            and self.mixing.shape == (2 * a + 2 * n_points + 1, 2 * n_points)
            and np.isin(self.anchors, np.arange(n_points)).all()
            and h % 4 == 0
            and min(a, h, self.cells, self.patch_width) > 0
        ):
            raise ValueError("the arrays of a cascade stage do not fit together")

    @cached_property
    def for_kernel(self) -> tuple[Any, ...]:
        """The arguments of `_run_stage`, with sixteen anchors side by side in each array."""
        pooling = pooling_weights(self.cells)
        spare = -self.mixing.shape[1] % WIDTH
        return (
            self.patch_width / pooling.shape[1],
            pooling,
            self.anchors.astype(np.int64),
            _side_by_side(self.hidden_weights, np.int8),
            _side_by_side(self.hidden_bias, np.float32),
            _side_by_side(self.output_weights, np.float32),
            _side_by_side(self.output_bias, np.float32),
            self.usual_log_spread.astype(np.float32),
            np.ascontiguousarray(np.pad(self.mixing, ((0, 0), (0, spare))), np.float32),
        )


@dataclass(frozen=True, eq=False)
class Cascade:
    reference: Points
    """The mean shape, centered, of size 1."""
    stages: tuple[Stage, ...]
    """From coarse to fine. The last one reads every point."""
    fast = True

    def __post_init__(self) -> None:
        for stage in self.stages:
            stage.check(len(self._reference))
        if not np.array_equal(self.stages[-1].anchors, np.arange(len(self._reference))):
            raise ValueError("the last stage of a cascade must read every point")

    @cached_property
    def _reference(self) -> Array:
        return np.ascontiguousarray(to_complex(self.reference).ravel(), np.complex128)

    def refine(self, image: Image, start: Points, near: bool = False) -> Trace:
        stages = self.stages[-FINE_STAGES:] if near else self.stages
        trail = np.empty((len(stages) + 1, len(self._reference), 2))
        trail[0] = start
        shapes = trail.view(np.complex128)[..., 0]
        size, extent = _measure(shapes[0], self._reference)
        pyramid, corner, stride = pyramid_around(
            image, extent, size, size * stages[-1].for_kernel[0]
        )
        region = (pyramid.pixels, pyramid.width, pyramid.height, corner, stride)
        spreads = np.empty(len(self._reference))
        matches = [
            _run_stage(*region, self._reference, shapes, index, spreads, *stage.for_kernel)
            for index, stage in enumerate(stages)
        ]
        return Trace(trail, spreads, sum(matches[-FINE_STAGES:]) / FINE_STAGES)


def _side_by_side(values: Array, dtype: type) -> Array:
    padded: Array = np.zeros((-(-len(values) // WIDTH) * WIDTH, *values.shape[1:]), dtype)
    padded[: len(values)] = values
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, WIDTH, *values.shape[1:]), 1, -1))


@kernel
def _pose(shape: Array, reference: Array) -> tuple[complex, complex]:
    a, b, norm = 0j, 0j, 0.0
    for point in range(len(shape)):
        a += shape[point] * reference[point].conjugate()
        b += shape[point]
        norm += (reference[point] * reference[point].conjugate()).real
    return (a / norm if a != 0 else 1e-9 + 0j), b / len(shape)


@kernel
def _measure(shape: Array, reference: Array) -> tuple[float, tuple[float, float, float, float]]:
    left = right = shape[0].real
    top = bottom = shape[0].imag
    for point in shape:
        left, right = min(left, point.real), max(right, point.real)
        top, bottom = min(top, point.imag), max(bottom, point.imag)
    return abs(_pose(shape, reference)[0]), (left, top, right, bottom)


@kernel
def _run_stage(
    pixels: Array,
    width: int,
    height: int,
    corner: complex,
    stride: int,
    reference: Array,
    shapes: Array,
    index: int,
    spreads: Array,
    step: float,
    pooling: Array,
    anchors: Array,
    hidden_weights: Array,
    hidden_bias: Array,
    output_weights: Array,
    output_bias: Array,
    usual_log_spread: Array,
    mixing: Array,
) -> float:
    """Move `shapes[index]` into the next row, set the anchors' spreads, and return their match."""
    shape = shapes[index]
    a, b = _pose(shape, reference)
    right = a * step / stride
    work = workspace(pooling)
    frames, descriptors = work[0], work[3]
    for lane in range(WIDTH):
        frames[2, lane] = frames[5, lane] = right.real
        frames[3, lane], frames[4, lane] = right.imag, -right.imag
    inputs, outputs = np.ones(len(mixing), np.float32), np.empty((OUTPUTS, WIDTH), np.float32)
    match, doubts = 0.0, -usual_log_spread
    for block in range(len(hidden_weights)):
        first, count = block * WIDTH, min(WIDTH, len(anchors) - block * WIDTH)
        for lane in range(count):
            center = (shape[anchors[first + lane]] - corner) * (1 / stride)
            frames[0, lane], frames[1, lane] = center.real, center.imag
        describe(pixels, width, height, abs(right), pooling, work)
        _run_networks(
            descriptors,
            hidden_weights[block],
            hidden_bias[block],
            output_weights[block],
            output_bias[block],
            outputs,
        )
        for lane in range(count):
            inputs[2 * (first + lane)] = outputs[MOVE_X, lane]
            inputs[2 * (first + lane) + 1] = outputs[MOVE_Y, lane]
            spreads[anchors[first + lane]] = np.exp(outputs[LOG_SPREAD, lane]) * abs(a)
            doubts[first + lane] += outputs[LOG_SPREAD, lane]
            match += outputs[MATCH, lane]
    into_frame = 1 / a
    for point in range(len(shape)):
        offset, at = (shape[point] - b) * into_frame - reference[point], 2 * (len(anchors) + point)
        inputs[at], inputs[at + 1] = offset.real, offset.imag
    moves = _mix(inputs, mixing, anchors, doubts)
    for point in range(len(shape)):
        shapes[index + 1, point] = shape[point] + a * complex(
            moves[2 * point], moves[2 * point + 1]
        )
    return match / len(anchors)


@kernel
def _run_networks(
    descriptors: Array,
    hidden_weights: Array,
    hidden_bias: Array,
    output_weights: Array,
    output_bias: Array,
    outputs: Array,
) -> None:
    units = len(hidden_bias)
    for output in range(OUTPUTS):
        store(outputs, output * WIDTH, load(output_bias, output * WIDTH))
    # Four units at a time, so that their sums do not wait on each other.
    for first in range(0, units, 4):
        h0 = h1 = h2 = h3 = spread(0)
        for entry in range(len(descriptors)):
            value, at = load(descriptors, entry * WIDTH), (entry * units + first) * WIDTH
            h0 += value * load(hidden_weights, at)
            h1 += value * load(hidden_weights, at + WIDTH)
            h2 += value * load(hidden_weights, at + 2 * WIDTH)
            h3 += value * load(hidden_weights, at + 3 * WIDTH)
        for offset, total in enumerate((h0, h1, h2, h3)):
            unit = first + offset
            active = larger(total + load(hidden_bias, unit * WIDTH), 0)
            for output in range(OUTPUTS):
                weight = load(output_weights, (unit * OUTPUTS + output) * WIDTH)
                store(outputs, output * WIDTH, load(outputs, output * WIDTH) + active * weight)


@kernel
def _mix(inputs: Array, mixing: Array, anchors: Array, doubts: Array) -> Array:
    moves = np.zeros(mixing.shape[1], np.float32)
    for row in range(len(inputs)):
        _add_row(moves, mixing, row, inputs[row])
    # `doubts.sum()` would make numba import SciPy whenever it loads this kernel.
    ordinary = mean = 0.0
    for doubt in doubts:
        mean += doubt / len(doubts)
    for doubt in doubts:
        ordinary += min(doubt, mean) / len(doubts)
    readings = inputs.copy()
    for _ in range(REMIXES):
        verdict = moves.copy()
        for anchor in range(len(anchors)):
            excess = doubts[anchor] - ordinary - DOUBT_ALLOWED
            for axis in range(2 if excess > 0 else 0):
                row, trust = 2 * anchor + axis, np.exp(-DOUBT_STEEPNESS * excess)
                expected = READING_OF_MOVE * verdict[2 * anchors[anchor] + axis]
                blended = trust * readings[row] + (1 - trust) * expected
                _add_row(moves, mixing, row, blended - inputs[row])
                inputs[row] = blended
    return moves


@kernel
def _add_row(moves: Array, mixing: Array, row: int, weight: float) -> None:
    for at in range(0, len(moves), WIDTH):
        store(moves, at, load(moves, at) + load(mixing, row * len(moves) + at) * weight)
