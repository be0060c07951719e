"""What every method's model offers, so that its users are written once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from shapewright.engine.records import Box, Fit, Image, Pins, Points, Scheme
from shapewright.engine.shape.model import ShapeModel


@dataclass(frozen=True)
class Summary:
    """How a model was trained, and how well it did on samples that it had not seen."""

    method: str
    preset: str
    seed: int
    n_samples: int
    held_out_error: float | None
    """Mean point distance in percent of the scheme's reference length."""
    held_out_by: str
    """`person` where people are known, otherwise `image`."""
    options: Mapping[str, Any] = field(default_factory=dict)


class Model(Protocol):
    @property
    def scheme(self) -> Scheme: ...

    @property
    def shape_model(self) -> ShapeModel: ...

    @property
    def summary(self) -> Summary: ...

    def fit(
        self,
        image: Image,
        box: Box | None = None,
        pinned: Pins | None = None,
        start: Points | None = None,
    ) -> Fit:
        """Fit one object: from the shape `start`, else from `box`, else wherever it is found.

        Pinned points come back exactly as given, and the others fit around them.
        """

    def fit_all(self, image: Image) -> list[Fit]:
        """One successful fit for each object found."""

    def save(self, path: str | Path) -> None: ...


@dataclass(frozen=True)
class Training:
    """A model, and fits to its training samples that were made without them."""

    model: Model
    held_out: Mapping[int, Fit]
    """By position in the training samples."""
