"""Where the mean shape starts, given a box or a whole image."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapewright.engine.records import Array, Box, Points
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import bounding_box, to_complex, to_points

_TURN_STEP = math.radians(30)
_TURN_REACHED = math.radians(28)
_SEARCH_SCALE_STEP = 1.4
_SMALLEST_SEARCHED = 24
THINNEST_BOX = 0.1


@dataclass(frozen=True, eq=False)
class Placement:
    """Shapes here are complex, in units of a box's side and relative to its center."""

    reference: Points
    """The mean shape, centered, of size 1."""
    found: Points
    """The mean shape as it lies in the detector's box (faces) or the whole image (the rest)."""
    hinted: Points
    """The mean shape as it lies in a box of unknown origin."""
    turns: Array
    """The rotations that the training samples show, in radians, the most common first."""
    either_hand: bool = False
    """Whether they also show the object's mirror image, as left and right wings do."""

    def in_box(self, box: Box, turn: float = 0.0, scale: float = 1.0) -> Points:
        shape = self._turned(turn) if turn else self._hinted
        return _into_box(shape * scale, box)

    def in_detection(self, box: Box, turn: float = 0.0) -> Points:
        return _into_box(to_complex(self.found) * cmath.exp(1j * turn), box)

    def box_of(self, shape: Points) -> Box:
        """The square from which `in_box` would start on this shape."""
        side = _side(bounding_box(shape)) / _side(bounding_box(self.hinted))
        middle = _middle(bounding_box(shape)) - side * _center(self._hinted)
        return middle.real - side / 2, middle.imag - side / 2, side, side

    def across(
        self, width: int, height: int, smallest: float, stride: float
    ) -> Iterator[list[Points]]:
        """Starts `stride` object sizes apart, one size at a time, down to a share of the image."""
        shapes = [to_complex(self.reference) * cmath.exp(1j * turn) for turn in self.turns]
        extents = [(np.ptp(shape.real), np.ptp(shape.imag)) for shape in shapes]
        size = 0.9 * max(min(width / across, height / down) for across, down in extents)
        floor = min(size, smallest * max(width, height) / np.max(extents))
        while size >= max(floor, _SMALLEST_SEARCHED):
            yield [
                to_points(size * (shape - _center(shape)) + x + 1j * y)
                for shape, (across, down) in zip(shapes, extents, strict=True)
                for y in _positions(height, size * down, size * stride)
                for x in _positions(width, size * across, size * stride)
            ]
            size /= _SEARCH_SCALE_STEP

    @cached_property
    def _hinted(self) -> Array:
        return to_complex(self.hinted)

    def _turned(self, turn: float) -> Array:
        """A turned shape fills its box as the upright one does."""
        turned = self._hinted * cmath.exp(1j * turn)
        scale = _side(bounding_box(self.hinted)) / _side(bounding_box(to_points(turned)))
        return (turned - _center(turned)) * scale + _center(self._hinted)


def learn_placement(
    reference: Points, shapes: Array, found_in: Sequence[Box | None], is_face: bool
) -> Placement:
    """Learn from whole `(m, n, 2)` shapes and, where known, the box that each was found in."""
    mean = to_complex(reference)
    tight = _in_boxes(mean, [(shape, bounding_box(shape)) for shape in shapes])
    pairs = [(shape, box) for shape, box in zip(shapes, found_in, strict=True) if box]
    found = _in_boxes(mean, pairs) if pairs else tight * 0.8
    # People draw a face's box anywhere between tight and the detector's.
    hinted = (2 * found + tight) / 3 if is_face else tight * 0.92
    turns = _covering_turns(np.angle(pose(mean, to_complex(shapes))[0][:, 0]))
    return Placement(reference, to_points(found), to_points(hinted), turns)


def _covering_turns(angles: Array) -> Array:
    """Few turns, the most common first, that leave no angle further than a fit can reach."""
    candidates = np.arange(0, math.tau - 1e-6, _TURN_STEP)
    apart = np.abs(np.angle(np.exp(1j * (angles - candidates[:, None]))))
    turns = []
    while apart.size:
        best = np.maximum(1 - apart / _TURN_STEP, 0).sum(axis=1).argmax()
        turns.append(candidates[best])
        apart = apart[:, apart[best] > _TURN_REACHED]
    return np.array(turns)


def _in_boxes(mean: Array, pairs: Sequence[tuple[Points, Box]]) -> Array:
    relative = np.array([(to_complex(shape) - _middle(box)) / _side(box) for shape, box in pairs])
    a, b = pose(mean, relative)
    return mean * np.median(np.abs(a)) + np.median(b.real) + 1j * np.median(b.imag)


def _into_box(shape: Array, box: Box) -> Points:
    return (shape * _side(box) + _middle(box)).view(np.float64).reshape(-1, 2)


def _side(box: Box) -> float:
    longer = max(box[2], box[3])
    return math.sqrt(longer * max(min(box[2], box[3]), longer * THINNEST_BOX))


def _middle(box: Box) -> complex:
    return complex(box[0] + box[2] / 2, box[1] + box[3] / 2)


def _center(shape: Array) -> complex:
    return _middle(bounding_box(to_points(shape)))


def _positions(length: float, extent: float, step: float) -> Array:
    room = max(length - extent, 0)
    count = max(1, math.ceil(room / step))
    return (length - room) / 2 + (np.arange(count) + 0.5) * room / count
