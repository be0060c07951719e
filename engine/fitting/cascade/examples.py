"""Many training examples from few images.

An example is an image seen through a random smooth warp, and perhaps mirrored. The warped image
is never drawn: each landmark keeps the warp's local linear map back to the image, and its patch
is sampled through that. So an example costs no more than its descriptors.
"""

from dataclasses import dataclass

import numpy as np

from shapewright.engine.compiling import kernel
from shapewright.engine.fitting.cascade.appearance import vary_appearance
from shapewright.engine.fitting.cascade.descriptor import (
    describe,
    descriptor_length,
    pooling_weights,
    workspace,
)
from shapewright.engine.fitting.cascade.lanes import WIDTH
from shapewright.engine.fitting.cascade.pyramid import Pyramid, build_pyramid
from shapewright.engine.fitting.clutter import clutter
from shapewright.engine.fitting.training_set import TrainingSet
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array
from shapewright.engine.shape.frame import pose, size_of
from shapewright.engine.shape.procrustes import to_complex

# The warp is a stretch plus plane waves: their frequency and amplitude, in object sizes.
_STRETCH = 0.04
_WAVES = ((2, 0.03),) * 2 + ((4, 0.02),) * 2 + ((8, 0.01),) * 3 + ((16, 0.005),) * 3
# And the shift of a dome's top, which is what a solid object shows when it turns.
_PARALLAX, _DOME_RADIUS = 0.05, 0.45
_SHARE_OF_DECOYS = 0.1
_CHUNK = 250


@dataclass(frozen=True, eq=False)
class Pictures:
    """The pyramids of the training images, their varied copies, and pictures of clutter."""

    pixels: Array
    layout: Array
    """`(p, 3)`: where each pyramid starts in `pixels`, its width and its height."""
    crops: Array
    """The crop that each picture shows, for all but the clutter at the end."""


@dataclass(frozen=True, eq=False)
class Examples:
    """`m` examples of `n` points, as complex numbers."""

    pictures: Pictures
    picture: Array
    fold: Array
    decoy: Array
    """`(m,)`: true where the example does not show the object at all."""
    present: Array
    truth: Array
    """`(m, n)`: the warped shape, of size near 1."""
    source: Array
    """`(m, n)`: where each point is in its picture."""
    straight: Array
    crossed: Array
    """A step `d` from a true point is `straight * d + crossed * conj(d)` in the picture."""

    def describe(
        self, shapes: Array, scale: Array, anchors: Array, width: float, cells: int
    ) -> Array:
        """`(a, m, d)` descriptors around the anchors of the current shapes, posed by `scale`."""
        pooling = pooling_weights(cells)
        result = np.empty((len(anchors), len(shapes), descriptor_length(cells)), np.float32)
        right = (scale[:, 0] * (width / pooling.shape[1])).astype(np.complex64)
        arrays = (self.truth, self.source, self.straight, self.crossed)
        pixels, layout = self.pictures.pixels, self.pictures.layout[self.picture]

        def chunk(first: int) -> None:
            rows = first, min(first + _CHUNK, len(shapes))
            _describe(pixels, layout, *arrays, shapes, right, anchors, pooling, *rows, result)

        list(in_threads(chunk, range(0, len(shapes), _CHUNK)))
        return result


def draw_pictures(data: TrainingSet, count: int, rng: np.random.Generator) -> Pictures:
    """At least `count` pictures of the crops. About a fifth, and each crop if room, stay as is."""
    total = max(count, len(data.crops))
    crops = np.arange(total) % len(data.crops)
    unchanged = rng.permutation(total) < total / 5
    n_clutter = count // 20

    def draw(job: tuple[int, np.random.Generator]) -> Pyramid:
        index, own = job
        crop = data.crops[index % len(data.crops)]
        if index >= total:
            return build_pyramid(clutter(own, crop.image.shape).clip(0, 255).astype(np.uint8))
        if unchanged[index]:
            return build_pyramid(crop.image)
        size = size_of(crop.points, data.placement.reference)
        return build_pyramid(vary_appearance(crop.image, crop.points, size, own))

    pixels, layout = bytearray(), []
    for pyramid in in_threads(draw, enumerate(rng.spawn(total + n_clutter))):
        layout.append((len(pixels), pyramid.width, pyramid.height))
        pixels += pyramid.pixels.data
    return Pictures(np.frombuffer(pixels, np.uint8), np.array(layout), crops)


def draw_examples(
    data: TrainingSet, pictures: Pictures, count: int, warp: float, rng: np.random.Generator
) -> Examples:
    """`warp` scales the warps: few images need strong ones to stand in for other specimens."""
    picture = np.arange(count) * len(pictures.crops) // count
    crop = pictures.crops[picture]
    source = np.array([to_complex(each.points) for each in data.crops], np.complex64)[crop]
    present = np.array([each.present for each in data.crops])[crop]
    flipped = (rng.random((count, 1)) < 0.5) & (data.scheme.mirror is not None)
    if data.scheme.mirror:
        source = np.where(flipped, source[:, data.scheme.mirror], source)
        present = np.where(flipped, present[:, data.scheme.mirror], present)
    upright = np.where(flipped, -source.conj(), source)
    a, b = pose(to_complex(data.placement.reference).astype(np.complex64), upright)
    truth, by_z, by_conjugate = _random_warps((upright - b) / a, warp, rng)
    area = np.maximum(np.abs(by_z) ** 2 - np.abs(by_conjugate) ** 2, 0.3)
    straight, crossed = a * by_z.conj() / area, -a * by_conjugate / area
    straight, crossed = (
        np.where(flipped, -crossed.conj(), straight),
        np.where(flipped, -straight.conj(), crossed),
    )
    # A decoy is clutter, or the object's own picture turned over and off center.
    decoy = rng.random(count) < _SHARE_OF_DECOYS
    turn = np.exp(1j * rng.uniform(0.45, 1.55, (count, 1)) * np.pi) * rng.uniform(
        0.4, 1, (count, 1)
    )
    center = source.mean(axis=1, keepdims=True)
    astray = center + (source - center) * turn + np.abs(a) * 0.25 * complex_normal(rng, count, 1)
    source[decoy] = astray[decoy]
    straight[decoy] *= turn[decoy]
    crossed[decoy] *= turn[decoy]
    cluttered = decoy & (rng.random(count) < 0.4)
    picture[cluttered] = rng.integers(len(pictures.crops), len(pictures.layout), cluttered.sum())
    arrays = (np.ascontiguousarray(z, np.complex64) for z in (truth, source, straight, crossed))
    return Examples(pictures, picture, data.folds[crop], decoy, present, *arrays)


def complex_normal(rng: np.random.Generator, *shape: int) -> Array:
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


def _random_warps(
    z: Array, strength: float, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Warped shapes, and the warp's derivatives by `z` and by its conjugate at each point."""
    count = len(z)
    amount = rng.uniform(0.3, 1.3, (count, 1)).astype(np.float32)
    stretch = complex_normal(rng, count, 1) * _STRETCH * amount
    warped, by_z, by_conjugate = z + stretch * z.conj(), np.ones_like(z), stretch * np.ones_like(z)
    for frequency, amplitude in _WAVES:
        wave = complex_normal(rng, count, 1) * frequency
        push = complex_normal(rng, count, 1) * amount * (amplitude * strength)
        phase = (wave.conj() * z).real + rng.random((count, 1), np.float32) * (2 * np.pi)
        warped += push * np.sin(phase)
        slope = np.cos(phase)
        by_z += push * wave.conj() / 2 * slope
        by_conjugate += push * wave / 2 * slope
    offset = z - 0.1 * complex_normal(rng, count, 1)
    falloff = (_DOME_RADIUS * rng.uniform(0.7, 1.3, (count, 1)).astype(np.float32)) ** -2
    shift = complex_normal(rng, count, 1) * (_PARALLAX * strength)
    dome = shift * np.exp(-falloff * np.abs(offset) ** 2)
    slope = -falloff * dome
    return warped + dome, by_z + slope * offset.conj(), by_conjugate + slope * offset


@kernel
def _describe(
    pixels: Array,
    layout: Array,
    truth: Array,
    source: Array,
    straight: Array,
    crossed: Array,
    shapes: Array,
    rights: Array,
    anchors: Array,
    pooling: Array,
    first_row: int,
    end_row: int,
    result: Array,
) -> None:
    work = workspace(pooling)
    frames, descriptors = work[0], work[3]
    for row in range(first_row, end_row):
        for first in range(0, len(anchors), WIDTH):
            count, step = min(WIDTH, len(anchors) - first), 0.0
            for lane in range(count):
                point = anchors[first + lane]
                p, q = straight[row, point], crossed[row, point]
                offset, right = shapes[row, point] - truth[row, point], rights[row]
                center = source[row, point] + p * offset + q * offset.conjugate()
                across = p * right + q * right.conjugate()
                down = 1j * (p * right - q * right.conjugate())
                frames[0, lane], frames[1, lane] = center.real, center.imag
                frames[2, lane], frames[3, lane] = across.real, across.imag
                frames[4, lane], frames[5, lane] = down.real, down.imag
                step += np.sqrt(across.real**2 + across.imag**2) / count
            describe(pixels[layout[row, 0] :], layout[row, 1], layout[row, 2], step, pooling, work)
            for lane in range(count):
                for entry in range(len(descriptors)):
                    result[first + lane, row, entry] = descriptors[entry, lane]
