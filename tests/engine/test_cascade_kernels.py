"""The vectorized kernels against plain NumPy and SciPy."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from shapewright.engine.fitting.cascade.descriptor import (
    FLAT_GRADIENT,
    describe,
    pooling_weights,
    workspace,
)
from shapewright.engine.fitting.cascade.network import train_network
from shapewright.engine.fitting.cascade.pyramid import build_pyramid
from shapewright.engine.fitting.cascade.stage import LOG_SPREAD, MATCH


def plain_descriptor(gray, center, right, pooling):
    side = pooling.shape[1] + 2
    steps = np.arange(side) - (side - 1) / 2
    at = center + right * (steps + 1j * steps[:, None])
    patch = map_coordinates(gray.astype(float), [at.imag, at.real], order=1, mode="nearest")
    gradient = (patch[1:-1, 2:] - patch[1:-1, :-2]) + 1j * (patch[2:, 1:-1] - patch[:-2, 1:-1])
    # A vector's parts along its two nearest directions, by the law of sines.
    apart = np.abs(np.angle(gradient[..., None] * np.exp(-1j * np.pi / 4 * np.arange(8))))
    parts = np.abs(gradient)[..., None] * np.sin(np.maximum(np.pi / 4 - apart, 0)) * np.sqrt(2)
    pooled = np.einsum("ay,bx,yxo->abo", pooling, pooling, parts).ravel()
    return np.sqrt(pooled / (pooled.sum() + FLAT_GRADIENT * (side - 2) ** 2))


def described(gray, centers, right, pooling):
    work, pyramid = workspace(pooling), build_pyramid(gray)
    work[0][:2] = centers.real, centers.imag
    work[0][2:] = np.array([right.real, right.imag, -right.imag, right.real])[:, None]
    describe(pyramid.pixels, pyramid.width, pyramid.height, abs(right), pooling, work)
    return work[3].T


@pytest.mark.parametrize("cells", [4, 6])
@pytest.mark.parametrize("halved", [False, True])
def test_descriptors_match_a_plain_implementation_up_to_and_past_the_border(cells, halved):
    rng = np.random.default_rng(0)
    gray = (128 + 300 * gaussian_filter(rng.normal(size=(70, 90)), 2)).clip(0, 255).astype(np.uint8)
    centers = rng.uniform(-5, 95, 16) + 1j * rng.uniform(-5, 75, 16)
    right, pooling = 1.1 * np.exp(0.4j), pooling_weights(cells)
    expected = [plain_descriptor(gray, center, right, pooling) for center in centers]
    if halved:
        gray, centers, right = gray.repeat(2, 0).repeat(2, 1), 2 * centers + 0.5 + 0.5j, 2 * right
    assert described(gray, centers, right, pooling) == pytest.approx(np.array(expected), abs=0.01)


@pytest.mark.parametrize("position", [np.nan, np.inf, -1e30])
def test_a_patch_at_a_senseless_position_reads_inside_the_image(position):
    gray = np.full((3, 1), 77, np.uint8)
    assert not described(gray, np.full(16, position, complex), 1 + 0j, pooling_weights(4)).any()


def test_a_network_learns_a_move_its_noise_and_what_does_not_belong():
    rng = np.random.default_rng(0)
    inputs = rng.normal(0, 0.04, (8000, 32)).astype(np.float32)
    clean = np.stack([np.abs(inputs[:, 0]), -inputs[:, 1]], axis=1) * 25
    noisy, foreign = inputs[:, 2] > 0, inputs[:, 3] > 0.05
    moves = (clean + noisy[:, None] * rng.normal(0, 0.8, clean.shape)).astype(np.float32)
    moves[foreign] = 50
    read = train_network(inputs, moves, ~foreign, np.tile(np.arange(8000), 10), 16, rng).read(
        inputs
    )
    assert np.abs(read[:, :2] - clean)[~foreign].mean() < 0.1
    assert read[noisy, LOG_SPREAD].mean() > read[~noisy, LOG_SPREAD].mean() + 0.5
    assert np.mean((read[:, MATCH] < 0) == foreign) > 0.93
