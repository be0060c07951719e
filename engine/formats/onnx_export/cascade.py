"""One run of the cascade as graph operators: the twin of `Cascade.refine` and its kernels.

Sizes and positions are x, y. A similarity is the 2×2 matrix that row vectors are multiplied by.
"""

import math

import numpy as np

from shapewright.engine.fitting.cascade.descriptor import (
    FLAT_GRADIENT,
    INSIDE_EDGE,
    LEVEL_BIAS,
    ORIENTATIONS,
    pooling_weights,
)
from shapewright.engine.fitting.cascade.pyramid import LEVELS, MIN_SIDE, REACH
from shapewright.engine.fitting.cascade.stage import (
    DOUBT_ALLOWED,
    DOUBT_STEEPNESS,
    FINE_STAGES,
    LOG_SPREAD,
    MATCH,
    MOVE_X,
    MOVE_Y,
    READING_OF_MOVE,
    REMIXES,
    Cascade,
    Stage,
)
from shapewright.engine.formats.onnx_export.graph import FLOAT, INTEGER, Tensor
from shapewright.engine.records import Points

# OpenCV's weights of red, green and blue. They and their sums are exact in float32.
_GRAY = np.array([[9798], [19235], [3735]]) / 2**15


def size_of_image(image: Tensor, first_axis: int = 0) -> Tensor:
    """Width and height, as integers."""
    return image.op("Shape").take([first_axis + 1, first_axis])


def refine(
    cascade: Cascade, image: Tensor, start: Tensor, flipped: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The points, their spreads and the match. If `flipped`, the object is a mirror image."""
    last_column = (size_of_image(image) - 1).cast(FLOAT) * [1.0, 0.0]

    def facing(points: Tensor) -> Tensor:
        return flipped.where(points * [-1.0, 1.0] + last_column, points)

    start = facing(start)
    pyramid, corner, stride = _pyramid_around(cascade, image, start, flipped)
    shape, matches = (start - corner) / stride, []
    for stage in cascade.stages:
        shape, spreads, match = _run_stage(stage, cascade.reference, pyramid, shape)
        matches.append(match)
    match = image.graph.op("Sum", *matches[-FINE_STAGES:]) / float(FINE_STAGES)
    return facing(shape * stride + corner), spreads * stride, match


def _pose(shape: Tensor, reference: Points) -> tuple[Tensor, Tensor, Tensor]:
    """The centered shape, the similarity that takes the reference to it, and its size."""
    x, y = reference.T / np.sum(reference**2)
    weights = np.stack([np.c_[x, -y, y, x], np.c_[y, x, -x, y]], axis=1).reshape(-1, 4)
    centered = shape - shape.reduce("Mean", 0)
    similarity = (centered.reshape(1, -1) @ weights).reshape(2, 2)
    return centered, similarity, similarity.take(0).reduce("L2")


def _sample_spacing(stage: Stage) -> float:
    return stage.patch_width / pooling_weights(stage.cells).shape[1]


def _pyramid_around(
    cascade: Cascade, image: Tensor, shape: Tensor, flipped: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """A sequence of `(1, 1, height, width)` levels, the region's corner, and its pixel stride."""
    graph, bounds = image.graph, size_of_image(image)
    size = _pose(shape, cascade.reference)[2]
    stride = (size * (_sample_spacing(cascade.stages[-1]) / 2)).cast(INTEGER).at_least(1)
    first = (shape.reduce("Min", 0) - REACH * size).cast(INTEGER).at_least(0).at_most(bounds - 1)
    end = (shape.reduce("Max", 0) + REACH * size).cast(INTEGER).at_least(first + 1).at_most(bounds)
    last = (end - first - 1) / stride

    def indices(axis: int) -> Tensor:
        steps = graph.op("Range", 0, (last.take(axis) + 1).at_least(MIN_SIDE), 1)
        return first.take(axis) + steps.at_most(last.take(axis)) * stride

    columns = indices(0)
    columns = flipped.where(bounds.take(0) - 1 - columns, columns)
    region = image.take(indices(1)).take(columns, axis=1).cast(FLOAT)
    levels = [_rounded(region @ _GRAY).op("Squeeze", [2]).op("Unsqueeze", [0, 1])]
    for _ in range(1, LEVELS):
        levels.append(_rounded(levels[-1].op("AveragePool", kernel_shape=[2, 2], strides=[2, 2])))
    return graph.op("SequenceConstruct", *levels), first.cast(FLOAT), stride.cast(FLOAT)


def _rounded(values: Tensor) -> Tensor:
    """Halves go up, as in OpenCV; ONNX's own rounding goes to even."""
    return (values + 0.5).op("Floor")


def _run_stage(
    stage: Stage, reference: Points, pyramid: Tensor, shape: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    centered, similarity, size = _pose(shape, reference)
    patches = _patches(stage, pyramid, shape, similarity, size)
    outputs = _run_networks(stage, _describe(patches, stage.cells))
    log_spreads = outputs.take(LOG_SPREAD, axis=1)
    offsets = centered @ similarity.op("Transpose") / (size * size) - reference
    doubts = log_spreads - stage.usual_log_spread.astype(np.float32)
    moves = _mix(stage, outputs.take([MOVE_X, MOVE_Y], axis=1), offsets, doubts)
    match = outputs.take(MATCH, axis=1).reduce("Mean")
    return shape + moves @ similarity, log_spreads.op("Exp") * size, match


def _patches(
    stage: Stage, pyramid: Tensor, shape: Tensor, similarity: Tensor, size: Tensor
) -> Tensor:
    """`(anchors, 1, side, side)`: the gray values around each anchor, in the shape's frame."""
    side, spacing = pooling_weights(stage.cells).shape[1] + 2, _sample_spacing(stage)
    reductions = 2.0 ** np.arange(LEVELS)
    level = (size * (spacing * LEVEL_BIAS) >= reductions[1:]).cast(INTEGER).reduce("Sum")
    pixels, scale = pyramid.op("SequenceAt", level), shape.graph.op("Gather", 1 / reductions, level)
    grid = (np.mgrid[:side, :side][::-1].reshape(2, -1).T - (side - 1) / 2) * spacing
    centers = shape.take(stage.anchors.astype(np.int64)).reshape(1, -1, 1, 2)
    # Here, as for GridSample, positions count from the first pixel's outer edge.
    bounds = size_of_image(pixels, 2).cast(FLOAT)
    places = (centers + 0.5) * scale + grid @ similarity * scale
    places = places.at_most(bounds + (0.5 - INSIDE_EDGE)) * (2.0 / bounds) - 1.0
    sampled = pixels.op("GridSample", places, mode="bilinear", padding_mode="border")
    return sampled.reshape(-1, 1, side, side)


def _describe(patches: Tensor, cells: int) -> Tensor:
    """`(anchors, 1, descriptor length)`."""
    pooling = pooling_weights(cells)
    rows, columns = patches.part(1, -1, axis=2), patches.part(1, -1, axis=3)
    east = rows.part(2, axis=3) - rows.part(0, -2, axis=3)
    south = columns.part(2, axis=2) - columns.part(0, -2, axis=2)
    around = [east, south, east.op("Neg"), south.op("Neg")]
    directions = []
    for straight, following in zip(around, [*around[1:], east], strict=True):
        directions += [straight - following.op("Abs"), straight.at_most(following) * math.sqrt(2)]
    strengths = patches.graph.op("Concat", *directions, axis=1).op("Relu")
    pooled = strengths.reshape(0, ORIENTATIONS, -1) @ np.kron(pooling, pooling).T
    pooled = pooled.op("Transpose", perm=[0, 2, 1]).reshape(0, 1, -1)
    total = pooled.reduce("Sum", 2, keep=True) + FLAT_GRADIENT * pooling.shape[1] ** 2
    return (pooled / total).op("Sqrt")


def _run_networks(stage: Stage, descriptors: Tensor) -> Tensor:
    """`(anchors, 4)`. The weights keep their stored types, so the file stays small."""
    hidden, hidden_bias, output, output_bias = (
        descriptors.graph.constant(array).cast(FLOAT)
        for array in (
            stage.hidden_weights,
            stage.hidden_bias[:, None],
            stage.output_weights,
            stage.output_bias[:, None],
        )
    )
    return ((descriptors @ hidden + hidden_bias).op("Relu") @ output + output_bias).reshape(0, -1)


def _mix(stage: Stage, readings: Tensor, offsets: Tensor, doubts: Tensor) -> Tensor:
    """`(n, 2)`: every point's move, with the doubtful anchors' readings given less weight."""
    of_readings, of_offsets, constant = (
        readings.graph.constant(rows).cast(FLOAT)
        for rows in np.split(stage.mixing, [2 * len(stage.anchors), -1])
    )
    settled = offsets.reshape(1, -1) @ of_offsets + constant

    def mixed(readings: Tensor) -> Tensor:
        return (readings.reshape(1, -1) @ of_readings + settled).reshape(-1, 2)

    ordinary = doubts.at_most(doubts.reduce("Mean")).reduce("Mean")
    excess = (doubts - ordinary - DOUBT_ALLOWED).op("Relu")
    trust = (-DOUBT_STEEPNESS * excess).op("Exp").reshape(-1, 1)
    moves = mixed(readings)
    for _ in range(REMIXES):
        expected = READING_OF_MOVE * moves.take(stage.anchors.astype(np.int64))
        moves = mixed(trust * readings + (1.0 - trust) * expected)
    return moves
