"""Finding the object: which starts to try, and when to stop trying."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from shapewright.engine.fitting.calibration import Calibration
from shapewright.engine.fitting.detection import detection_rounds
from shapewright.engine.fitting.fitter import Fitter, Trace
from shapewright.engine.fitting.placement import Placement
from shapewright.engine.records import Box, Image, Points
from shapewright.engine.shape.frame import flip, is_reflected
from shapewright.engine.shape.procrustes import align

# Qualities run from chance (0) to a usual fit (1). No other start is tried after a convincing
# one, and the best of a blind search's hundreds of starts must be better than a single fit.
CONVINCING = 0.72
_FOUND_BLINDLY = 0.58
# Below this, a fit was often still on its way when its steps ran out, so it runs once more.
SETTLED = 0.87
# A box of this share of the image's area says nothing about where the object is.
WHOLE_IMAGE = 0.95
# Turns in radians, and scales.
_RETRIES = ((0.0, 1.3), (0.0, 0.75), (0.5, 1.0), (-0.5, 1.0))
# Blind searches: the smallest object as a share of the image's longer side, and the step in object
# sizes. Faces get one only where the detector finds none, and with a slow fitter only a close crop.
_ANY_OBJECT = 0.18, 0.3
_ANY_FACE = 0.06, 0.45
_CLOSE_CROP = 0.45, 0.3
_POLISHED = 4


@dataclass(frozen=True, eq=False)
class Attempt:
    trace: Trace
    ok: bool
    box: Box | None = None

    @property
    def points(self) -> Points:
        return self.trace.stages[-1]


@dataclass(frozen=True, eq=False)
class Locator:
    image: Image
    fitter: Fitter
    placement: Placement
    calibration: Calibration
    is_face: bool

    def from_shape(self, start: Points, near: bool = False) -> Attempt:
        if self.placement.either_hand and is_reflected(start, self.placement.reference):
            width = self.image.shape[1]
            trace = self.fitter.refine(self._flipped, flip(start, width), near)
            trace = replace(trace, stages=flip(trace.stages, width))
        else:
            trace = self.fitter.refine(self.image, start, near)
        return Attempt(trace, self.calibration.score(trace) >= 0.5)

    def from_box(self, box: Box) -> Attempt:
        height, width = self.image.shape[:2]
        if not self.is_face and box[2] * box[3] >= WHOLE_IMAGE * width * height:
            return replace(self.one(), box=box)
        turns = self.placement.turns
        starts = [self.placement.in_box(box, turn) for turn in turns]
        return replace(self._best_of(starts, self.retries_in(box, turns[0])), box=box)

    def one(self) -> Attempt:
        """The first object found, or else the best guess."""
        failed = []
        for attempt in self._search():
            if attempt.ok:
                return attempt
            failed.append(attempt)
        return _best(failed)

    def all(self) -> list[Attempt]:
        return [attempt for attempt in self._search() if attempt.ok]

    @cached_property
    def _flipped(self) -> Image:
        return np.ascontiguousarray(self.image[:, ::-1])

    def in_both_hands(self, starts: Iterable[Points]) -> Iterator[Points]:
        for start in starts:
            yield start
            if self.placement.either_hand:
                yield start * (-1, 1) + (start[:, 0].min() + start[:, 0].max(), 0)

    def _search(self) -> Iterator[Attempt]:
        """Attempts, likely and large objects first. No object succeeds twice."""
        found: list[Points] = []
        for attempt in self._faces(found) if self.is_face else self._objects(found):
            if not _overlaps(attempt.points, found):
                if attempt.ok:
                    found.append(attempt.points)
                yield attempt

    def _faces(self, found: list[Points]) -> Iterator[Attempt]:
        hints = []
        for face in chain.from_iterable(detection_rounds(self.image)):
            start = self.placement.in_detection(face.box, face.turn)
            if not face.sure:
                hints.append(start)
            elif not _overlaps(start, found):
                retries = self.retries_in(face.box, face.turn)
                yield replace(self._best_of([start], retries), box=face.box)
        yield from self._blindly([hints], found, [])
        if not found:
            grid = _ANY_FACE if self.fitter.fast else _CLOSE_CROP
            yield from self._blindly(self._across(grid), found, [self._fill_image()])

    def _objects(self, found: list[Points]) -> Iterator[Attempt]:
        usual = self._fill_image()
        if self._convinces(usual):
            yield usual
        yield from self._blindly(self._across(_ANY_OBJECT), found, [])
        yield usual

    def _fill_image(self) -> Attempt:
        everything = (0.0, 0.0, float(self.image.shape[1]), float(self.image.shape[0]))
        starts = (self.placement.in_detection(everything, turn) for turn in self.placement.turns)
        return replace(self._best_of(starts), box=everything)

    def _across(self, grid: tuple[float, float]) -> Iterator[list[Points]]:
        return self.placement.across(self.image.shape[1], self.image.shape[0], *grid)

    def _blindly(
        self, rounds: Iterable[list[Points]], found: list[Points], doubtful: list[Attempt]
    ) -> Iterator[Attempt]:
        for starts in rounds:
            free = self.in_both_hands(start for start in starts if not _overlaps(start, found))
            tried = [self.from_shape(start) for start in free]
            for rank, attempt in enumerate(_best_first(tried)):
                if (rank < _POLISHED or attempt.ok) and not _overlaps(attempt.points, found):
                    again = self.from_shape(align(attempt.trace.stages[0], attempt.points))
                    attempt = _best([attempt, again])
                    if self._convinces(attempt):
                        yield attempt
                    else:
                        doubtful.append(attempt)
        for attempt in _best_first(doubtful):
            yield replace(attempt, ok=self.calibration.quality(attempt.trace) >= _FOUND_BLINDLY)

    def retries_in(self, box: Box, turn: float) -> Iterator[Points]:
        return (self.placement.in_box(box, turn + extra, scale) for extra, scale in _RETRIES)

    def _best_of(self, starts: Iterable[Points], retries: Iterable[Points] = ()) -> Attempt:
        """The best of all `starts`, then of `retries` until a fit convinces."""
        best = _best(map(self.from_shape, self.in_both_hands(starts)))
        if self.calibration.quality(best.trace) < SETTLED:
            best = _best([best, self._continued(best)])
        waiting = self.in_both_hands(retries)
        while not self._convinces(best) and (start := next(waiting, None)) is not None:
            best = _best([best, self.from_shape(start)])
        return best

    def _continued(self, attempt: Attempt) -> Attempt:
        again = self.from_shape(attempt.points)
        stages = np.concatenate([attempt.trace.stages[:-1], again.trace.stages])
        return replace(again, trace=replace(again.trace, stages=stages))

    def _convinces(self, attempt: Attempt) -> bool:
        return self.calibration.quality(attempt.trace) >= CONVINCING


def _best(attempts: Iterable[Attempt]) -> Attempt:
    return max(attempts, key=lambda attempt: attempt.trace.match)


def _best_first(attempts: Iterable[Attempt]) -> list[Attempt]:
    return sorted(attempts, key=lambda attempt: -attempt.trace.match)


def _overlaps(shape: Points, others: Iterable[Points]) -> bool:
    """Whether the shape's center is close to another's, for the larger one's size."""
    return any(
        np.sum((shape.mean(0) - other.mean(0)) ** 2) < max(shape.var(0).sum(), other.var(0).sum())
        for other in others
    )
