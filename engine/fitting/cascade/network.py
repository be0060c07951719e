"""Training one landmark's network: one hidden layer, by Adam, from descriptors to readings."""

from dataclasses import dataclass

import numpy as np

from shapewright.engine.compiling import kernel
from shapewright.engine.fitting.cascade.lanes import (
    WIDTH,
    broadcast,
    larger,
    load,
    root,
    smaller,
    spread,
    store,
)
from shapewright.engine.fitting.cascade.stage import LOG_SPREAD, MATCH, MOVE_X, MOVE_Y, OUTPUTS
from shapewright.engine.records import Array

BATCH = 64
_LEARNING_RATE = 0.008
_WEIGHT_DECAY = 1.0
_WARM_UP_STEPS = 10
# Misses below about the root of this, in typical moves, cost quadratically; larger ones linearly.
_SMOOTHING = 0.1
_MATCH_WEIGHT = 0.2
# Descriptors have length 1. This brings their entries' deviation near 1.
INPUT_GAIN = 25.0


@dataclass(frozen=True, eq=False)
class Network:
    hidden_weights: Array
    hidden_bias: Array
    output_weights: Array
    output_bias: Array

    def read(self, descriptors: Array) -> Array:
        """`(m, 4)` outputs for `(m, d)` descriptors; `m` is a multiple of `BATCH`."""
        layers = (self.hidden_weights, self.hidden_bias, self.output_weights.T, self.output_bias)
        return _read(descriptors, *layers)


def train_network(
    descriptors: Array,
    moves: Array,
    known: Array,
    order: Array,
    units: int,
    rng: np.random.Generator,
) -> Network:
    """Learn from centered `(m, d)` descriptors, taken in the given order, repeats and all.

    `moves` is `(m, 2)`, of deviation near 1. `known` is false for a patch of something else.
    """
    length = descriptors.shape[1]
    parameters = np.zeros((length + 1 + 2 * OUTPUTS) * units + WIDTH, np.float32)
    hidden_weights, hidden_bias, output_weights, output_bias = _split(parameters, length, units)
    hidden_weights += rng.standard_normal((length, units), np.float32) * (0.5 / length**0.5)
    _descend(parameters, descriptors, moves, known, order, units)
    return Network(
        hidden_weights * INPUT_GAIN, hidden_bias, output_weights[:OUTPUTS].T, output_bias[:OUTPUTS]
    )


@kernel
def _split(flat: Array, length: int, units: int) -> tuple[Array, Array, Array, Array]:
    """Views of one flat array. The output layer has spare rows, as `_multiply` takes eight."""
    first, second = length * units, (length + 1) * units
    third = second + 2 * OUTPUTS * units
    return (
        flat[:first].reshape(length, units),
        flat[first:second],
        flat[second:third].reshape(2 * OUTPUTS, units),
        flat[third:],
    )


@kernel
def _descend(
    parameters: Array, descriptors: Array, moves: Array, known: Array, order: Array, units: int
) -> None:
    length = descriptors.shape[1]
    gradient, momentum = np.zeros_like(parameters), np.zeros_like(parameters)
    variance = np.zeros_like(parameters)
    hidden_weights, hidden_bias, output_weights, output_bias = _split(parameters, length, units)
    by_hidden_weights, by_hidden_bias, by_output_weights, by_output_bias = _split(
        gradient, length, units
    )
    batch = np.empty((BATCH, length), np.float32)
    hidden, by_hidden = np.empty((BATCH, units), np.float32), np.empty((BATCH, units), np.float32)
    outputs, by_outputs = np.empty((BATCH, WIDTH), np.float32), np.zeros((BATCH, 8), np.float32)
    steps = len(order) // BATCH
    for step in range(steps):
        rows = order[step * BATCH : (step + 1) * BATCH]
        for row in range(BATCH):
            for at in range(0, length, WIDTH):
                store(
                    batch,
                    row * length + at,
                    load(descriptors, rows[row] * length + at) * INPUT_GAIN,
                )
        _forward(batch, hidden_weights, hidden_bias, output_weights, hidden, outputs)
        _loss_gradient(outputs, output_bias, moves, known, rows, by_outputs, by_output_bias)
        _multiply(by_outputs, 1, 8, hidden, by_output_weights)
        _multiply(by_outputs, 8, 1, output_weights, by_hidden)
        _through_rectifier(hidden, by_hidden, by_hidden_bias)
        _multiply(batch, 1, length, by_hidden, by_hidden_weights)
        rate = _LEARNING_RATE * min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / steps)
        _adam(parameters, gradient, momentum, variance, rate, step + 1, hidden_weights.size)


@kernel
def _forward(
    batch: Array,
    hidden_weights: Array,
    hidden_bias: Array,
    output_weights: Array,
    hidden: Array,
    outputs: Array,
) -> None:
    """The hidden units, and the outputs without their bias in the first columns of sixteen."""
    units = len(hidden_bias)
    _multiply(batch, batch.shape[1], 1, hidden_weights, hidden)
    for row in range(BATCH):
        for at in range(0, units, WIDTH):
            total = load(hidden, row * units + at) + load(hidden_bias, at)
            store(hidden, row * units + at, larger(total, 0))
    transposed = np.zeros((units, WIDTH), np.float32)
    for unit in range(units):
        for output in range(OUTPUTS):
            transposed[unit, output] = output_weights[output, unit]
    _multiply(hidden, units, 1, transposed, outputs)


@kernel
def _read(
    descriptors: Array,
    hidden_weights: Array,
    hidden_bias: Array,
    output_weights: Array,
    output_bias: Array,
) -> Array:
    readings = np.empty((len(descriptors), OUTPUTS), np.float32)
    hidden = np.empty((BATCH, len(hidden_bias)), np.float32)
    outputs = np.empty((BATCH, WIDTH), np.float32)
    for first in range(0, len(descriptors) - BATCH + 1, BATCH):
        batch = descriptors[first : first + BATCH]
        _forward(batch, hidden_weights, hidden_bias, output_weights, hidden, outputs)
        for row in range(BATCH):
            for output in range(OUTPUTS):
                readings[first + row, output] = outputs[row, output] + output_bias[output]
    return readings


@kernel
def _multiply(left: Array, row_step: int, inner_step: int, right: Array, result: Array) -> None:
    """`left @ right`, where the steps through `left` can transpose it. BLAS is slow this small."""
    columns = right.shape[1]
    for row in range(0, len(result), 8):
        for column in range(0, columns, WIDTH):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0)
            for inner in range(len(right)):
                values, at = (
                    load(right, inner * columns + column),
                    row * row_step + inner * inner_step,
                )
                s0 += values * broadcast(left, at)
                s1 += values * broadcast(left, at + row_step)
                s2 += values * broadcast(left, at + 2 * row_step)
                s3 += values * broadcast(left, at + 3 * row_step)
                s4 += values * broadcast(left, at + 4 * row_step)
                s5 += values * broadcast(left, at + 5 * row_step)
                s6 += values * broadcast(left, at + 6 * row_step)
                s7 += values * broadcast(left, at + 7 * row_step)
            for offset, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                store(result, (row + offset) * columns + column, total)


@kernel
def _loss_gradient(
    outputs: Array,
    bias: Array,
    moves: Array,
    known: Array,
    rows: Array,
    by_outputs: Array,
    by_bias: Array,
) -> None:
    """Distance to the true move, Laplace likelihood of the spread, and log loss of the match."""
    for output in range(OUTPUTS):
        by_bias[output] = 0
    for row in range(BATCH):
        belongs = known[rows[row]]
        miss_x = outputs[row, MOVE_X] + bias[MOVE_X] - moves[rows[row], 0]
        miss_y = outputs[row, MOVE_Y] + bias[MOVE_Y] - moves[rows[row], 1]
        distance = np.sqrt(miss_x**2 + miss_y**2 + _SMOOTHING)
        sureness = np.exp(-min(max(outputs[row, LOG_SPREAD] + bias[LOG_SPREAD], -8), 8))
        # Sure readings count for more, but only by the root, so that hard cases still teach.
        pull = belongs * np.sqrt(sureness) / distance
        chance = 1 / (1 + np.exp(-min(max(outputs[row, MATCH] + bias[MATCH], -20), 20)))
        by_outputs[row, MOVE_X], by_outputs[row, MOVE_Y] = miss_x * pull, miss_y * pull
        by_outputs[row, LOG_SPREAD] = belongs * 0.5 * (1 - min(distance * sureness, 5))
        by_outputs[row, MATCH] = _MATCH_WEIGHT * (chance - belongs) * (1 if belongs else 4)
        for output in range(OUTPUTS):
            by_bias[output] += by_outputs[row, output]


@kernel
def _through_rectifier(hidden: Array, by_hidden: Array, by_bias: Array) -> None:
    units = hidden.shape[1]
    for column in range(0, units, WIDTH):
        total = spread(0)
        for at in range(column, hidden.size, units):
            passed = load(by_hidden, at) * smaller(load(hidden, at) * 1e20, 1)
            store(by_hidden, at, passed)
            total += passed
        store(by_bias, column, total)


@kernel
def _adam(
    parameters: Array,
    gradient: Array,
    momentum: Array,
    variance: Array,
    rate: float,
    step: int,
    decayed: int,
) -> None:
    """One step, with weight decay on the first `decayed` parameters."""
    unbiased = rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
    for at in range(0, len(parameters), WIDTH):
        slope = load(gradient, at)
        # The tiny terms keep idle entries from sinking into slow subnormal numbers.
        first = load(momentum, at) * 0.9 + slope * 0.1 + 1e-20
        second = load(variance, at) * 0.99 + slope * slope * 0.01 + 1e-12
        kept = 1 - rate * _WEIGHT_DECAY if at < decayed else 1.0
        store(momentum, at, first)
        store(variance, at, second)
        store(parameters, at, load(parameters, at) * kept - first * unbiased / root(second))
