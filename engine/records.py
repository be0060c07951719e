"""The few records that carry everything between the layers.

Images are upright `uint8` RGB arrays. Points are `(n, 2)` floats, x right and y down, with (0, 0)
at the center of the top-left pixel; an absent point is NaN.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from shapewright.engine.errors import ShapewrightError

Array = NDArray[Any]
Image = NDArray[np.uint8]
Points = NDArray[np.float64]
Box = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""
Pins = Mapping[int, Sequence[float]]
"""Positions that a person fixed, by point index."""
Progress = Callable[[float, str], None]
"""Told the share done (0 to 1) and the current step. It cancels the work by raising."""


def no_progress(done: float, step: str) -> None:
    """The progress callback of callers that show none."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own 0 to 1 as `start` to `end` of the whole."""
    return lambda done, step: progress(start + done * (end - start), step)


@dataclass(frozen=True)
class Scheme:
    """What each landmark is, and how the landmarks relate."""

    name: str
    point_names: tuple[str, ...]
    contours: tuple[tuple[int, ...], ...] = ()
    """Chains of point indices. A closed contour ends with its first index again."""
    mirror: tuple[int, ...] | None = None
    """Each point's partner in the mirrored object; None where there is no symmetry."""
    reference_pair: tuple[int, int] | None = None
    """The points whose distance normalizes error; None uses the bounding box's diagonal."""
    is_face: bool | None = None
    """None until `infer_scheme` has worked out this and `mirror` from the data."""

    def __post_init__(self) -> None:
        indices = [index for contour in self.contours for index in contour]
        for index in (*indices, *(self.mirror or ()), *(self.reference_pair or ())):
            if not 0 <= index < self.n_points:
                raise ShapewrightError(
                    f"The scheme has {self.n_points} points, but refers to point {index}. "
                    "Points are counted from 0."
                )
        if self.mirror is not None:
            self._check_mirror(self.mirror)

    def _check_mirror(self, mirror: tuple[int, ...]) -> None:
        if len(mirror) != self.n_points:
            raise ShapewrightError(
                f"The mirror map has {len(mirror)} entries for {self.n_points} points. "
                "Give each point a partner, or itself."
            )
        names = self.point_names
        for index, partner in enumerate(mirror):
            if mirror[partner] != index:
                raise ShapewrightError(
                    f"Point {names[index]} mirrors to {names[partner]}, but {names[partner]} "
                    f"mirrors to {names[mirror[partner]]}. Make the two mirror each other."
                )

    @property
    def n_points(self) -> int:
        return len(self.point_names)

    @classmethod
    def numbered(cls, n_points: int, contours: tuple[tuple[int, ...], ...] = ()) -> Self:
        """The scheme of a file that gives its points no names."""
        return cls(f"{n_points} points", tuple(str(i + 1) for i in range(n_points)), contours)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        mirror, pair = fields["mirror"], fields["reference_pair"]
        return cls(
            name=fields["name"],
            point_names=tuple(fields["point_names"]),
            contours=tuple(tuple(contour) for contour in fields["contours"]),
            mirror=None if mirror is None else tuple(mirror),
            reference_pair=None if pair is None else (pair[0], pair[1]),
            is_face=fields["is_face"],
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """One object in one image."""

    path: Path | None
    """The image file; None for annotations that came without it."""
    points: Points
    scheme: Scheme
    name: str = ""
    """The image's name for people and for exports, such as `s1/3.jpg`."""
    box: Box | None = None
    hidden: tuple[int, ...] = ()
    """Points that are placed, though something covers them."""
    scale: float | None = None
    """Physical units for each pixel."""
    curves: tuple[Points, ...] = ()
    """Outlines traced beside the landmarks, as in TPS files."""
    specimen: str | None = None
    """The object's own identifier, such as a TPS record's ID."""
    image_size: tuple[int, int] | None = None
    """The upright image's width and height, where known."""
    person: str | None = None
    session: str | None = None
    split: str | None = None
    """`train`, `test` or None."""
    frame: str = "pixels"
    """Without its image a sample keeps its file's coordinates: `fractions`, `y up`, `centered`."""


@dataclass(frozen=True)
class Problem:
    """A record that was set aside, or something that a file could not hold."""

    source: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


@dataclass(frozen=True)
class Dataset(Sequence[Sample]):
    """The samples of one scheme that a folder or file holds, and what else was found there."""

    samples: tuple[Sample, ...]
    unlabelled: tuple[Path, ...] = ()
    """Images that no annotation refers to."""
    problems: tuple[Problem, ...] = ()

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        return list(self.samples[index]) if isinstance(index, slice) else self.samples[index]

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    def __len__(self) -> int:
        return len(self.samples)


@dataclass(frozen=True, eq=False)
class Fit:
    """Where a model put the landmarks of one object."""

    points: Points
    uncertainty: Array
    """`(n,)`: the radius in pixels that holds the truth 90% of the time."""
    ok: bool
    """False when the fit failed: the points are then only a guess."""
    score: float
    """How well the image there matches the object, from 0 to 1."""
    stages: Array
    """`(k, n, 2)`: the start shape, then the shape after each step, ending with `points`."""
    box: Box | None = None
    """The box that the fit started from, if it started from one."""
