"""What a fitting method must supply. Starting, pinning, calibrating and saving are shared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from shapewright.engine.records import Array, Image, Points


@dataclass(frozen=True, eq=False)
class Trace:
    """One run of a fitter, before calibration."""

    stages: Array
    """`(k, n, 2)`: the start, then the shape after each step."""
    spread: Array
    """`(n,)`: in pixels, and proportional to the error expected at each point."""
    match: float
    """Higher where the image looks more like the object; on any scale."""


class Fitter(Protocol):
    @property
    def fast(self) -> bool:
        """Whether a search can afford a thousand runs."""

    def refine(self, image: Image, start: Points, near: bool = False) -> Trace:
        """Move `start` onto the object. With `near`, it is close already: skip the coarse steps."""


@dataclass(frozen=True)
class Method:
    """How to train one kind of fitter."""

    train: Callable[..., Sequence[Fitter]]
    """`(training_set, preset, rng, progress, **options)` to a fitter trained on everything,
    followed by one for each fold, trained without it."""
    crop_size: Callable[[str], int]
    """The object's size in pixels that a preset needs."""
    needs_color: bool
