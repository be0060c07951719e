"""Learning one stage from examples: its networks, then the map that mixes their readings."""

from dataclasses import dataclass

import numpy as np

from shapewright.engine.fitting.cascade.examples import Examples
from shapewright.engine.fitting.cascade.network import Network, train_network
from shapewright.engine.fitting.cascade.stage import LOG_SPREAD, Stage
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array, Progress
from shapewright.engine.shape.frame import pose

# Descriptors are held for only so many anchors at a time.
_ANCHORS_AT_ONCE = 16


@dataclass(frozen=True)
class Effort:
    cells: int
    """Across a descriptor; even."""
    units: int
    """In each network's hidden layer; a multiple of 16."""
    passes: float
    """Over the examples."""
    sibling_passes: float
    mixing_penalty: float = 0.0
    """Of the ridge regression, in squared typical moves."""


@dataclass(frozen=True, eq=False)
class _Learned:
    """One landmark's networks: of all the examples, then one without each fold."""

    networks: list[Network]
    moves: Array
    """What each network reads from every example."""
    usual_log_spread: Array


def learn_stage(
    examples: Examples,
    reference: Array,
    shapes: Array,
    patch_width: float,
    anchors: Array,
    effort: Effort,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[list[Stage], Array]:
    """The stage of all examples, then one without each fold; and where the first moves `shapes`."""
    a, b = pose(reference, shapes)
    moves = _as_rows((examples.truth - shapes) / a)
    real = ~examples.decoy
    typical = float(moves[real].std()) + 1e-9
    share_of_real = (real / real.sum()).astype(np.float32)
    taught = [np.ones(len(shapes), bool), *(examples.fold != k for k in np.unique(examples.fold))]
    pools = [rng.permutation(np.flatnonzero(rows)) for rows in taught]
    passes = [effort.passes, *[effort.sibling_passes] * (len(pools) - 1)]
    orders = [np.resize(pool, int(n * len(pool))) for pool, n in zip(pools, passes, strict=True)]

    def learn_anchor(job: tuple[int, Array, np.random.Generator]) -> _Learned:
        point, descriptors, own = job
        usable = examples.present[:, point] | examples.decoy
        own_orders = orders if usable.all() else [order[usable[order]] for order in orders]
        targets = moves[:, 2 * point : 2 * point + 2] / typical
        mean = descriptors[::7].mean(axis=0)
        descriptors -= mean
        networks = [
            train_network(descriptors, targets, real, order, effort.units, own)
            for order in own_orders
        ]
        readings = np.array([network.read(descriptors) for network in networks])
        return _Learned(
            [_for_fitting(network, mean, typical) for network in networks],
            readings[..., :LOG_SPREAD] * typical,
            readings[..., LOG_SPREAD] @ share_of_real + np.log(typical),
        )

    learned: list[_Learned] = []
    for first in range(0, len(anchors), _ANCHORS_AT_ONCE):
        progress(first / len(anchors), "Learning the stages, coarse to fine")
        some = anchors[first : first + _ANCHORS_AT_ONCE]
        descriptors = examples.describe(shapes, a, some, patch_width, effort.cells)
        learned += in_threads(
            learn_anchor, zip(some, descriptors, rng.spawn(len(some)), strict=True)
        )
    context = [_as_rows((shapes - b) / a - reference), np.ones((len(shapes), 1), np.float32)]

    def inputs(version: int) -> Array:
        return np.hstack([*(each.moves[version] for each in learned), *context])

    def assemble(version: int) -> Stage:
        rows = taught[version] & real
        mixing = _ridge(inputs(version)[rows], moves[rows], effort.mixing_penalty * typical**2)
        networks = [each.networks[version] for each in learned]
        return Stage(
            patch_width,
            effort.cells,
            anchors,
            np.array([network.hidden_weights for network in networks]),
            np.array([network.hidden_bias for network in networks], np.float32),
            np.array([network.output_weights for network in networks], np.float32),
            np.array([network.output_bias for network in networks], np.float32),
            np.array([each.usual_log_spread[version] for each in learned], np.float32),
            mixing.astype(np.float16),
        )

    stages = list(in_threads(assemble, range(len(taught))))
    return stages, shapes + a * (inputs(0) @ stages[0].mixing.astype(np.float32)).view(np.complex64)


def _as_rows(shapes: Array) -> Array:
    return np.ascontiguousarray(shapes, np.complex64).view(np.float32)


def _for_fitting(network: Network, mean: Array, typical: float) -> Network:
    """The same network on raw descriptors and in object sizes, with int8 hidden weights."""
    # A rectifier passes a positive factor through, so each unit's scale moves to the next layer.
    scale = np.abs(network.hidden_weights).max(axis=0) / 127 + 1e-12
    weights = np.rint(network.hidden_weights / scale)
    units = np.array([typical, typical, 1, 1], np.float32)
    output_bias = network.output_bias * units
    output_bias[LOG_SPREAD] += np.log(typical)
    return Network(
        weights.astype(np.int8),
        network.hidden_bias / scale - mean @ weights,
        network.output_weights * scale[:, None] * units,
        output_bias,
    )


def _ridge(inputs: Array, targets: Array, penalty: float) -> Array:
    gram = (inputs.T @ inputs).astype(np.float64) + penalty * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ targets)
