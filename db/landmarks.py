"""One object's landmarks as a revision holds them: by point id, whatever the scheme is now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from shapewright.engine.records import Array, Box, Points, Sample

_STORED_POINT = np.dtype([("id", "<u4"), ("xy", "<f8", 2), ("origin", "u1"), ("hidden", "?")])


class Origin(IntEnum):
    """Who placed a point. An absent point is NaN and placed by a person."""

    UNPLACED = 0
    SUGGESTED = 1
    """By a model, and not reviewed: never a label."""
    CONFIRMED = 2
    """By a model, and accepted by a person."""
    PERSON = 3


def rearrange(
    values: Array, ids: Sequence[int], wanted: Sequence[int], missing: float = np.nan
) -> Array:
    """Values that have a row for each of `ids`, with a row for each of `wanted` instead."""
    position = {point: index for index, point in enumerate(ids)}
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), missing, values.dtype)])
    return padded[[position.get(point, -1) for point in wanted]]


@dataclass(frozen=True, eq=False)
class Landmarks:
    point_ids: tuple[int, ...]
    points: Points
    origins: Array
    hidden: Array
    box: Box | None = None
    curves: tuple[Points, ...] = ()
    specimen: str | None = None

    @classmethod
    def from_sample(
        cls, sample: Sample, point_ids: Sequence[int], origin: Origin = Origin.PERSON
    ) -> Self:
        n = len(point_ids)
        return cls(
            tuple(point_ids),
            np.asarray(sample.points, float),
            np.full(n, origin, np.uint8),
            np.isin(np.arange(n), sample.hidden),
            sample.box,
            sample.curves,
            sample.specimen,
        )

    @property
    def labels(self) -> Points:
        """The points that a person placed or accepted; the rest are NaN."""
        return np.where((self.origins >= Origin.CONFIRMED)[:, None], self.points, np.nan)

    def arranged(self, point_ids: Sequence[int]) -> Self:
        """The same landmarks for another scheme; points that they lack are unplaced."""
        if tuple(point_ids) == self.point_ids:
            return self
        ids = self.point_ids
        return replace(
            self,
            point_ids=tuple(point_ids),
            points=rearrange(self.points, ids, point_ids),
            origins=rearrange(self.origins, ids, point_ids, Origin.UNPLACED),
            hidden=rearrange(self.hidden, ids, point_ids, False),
        )

    def over(self, earlier: "Landmarks") -> Self:
        """These landmarks, plus the points of `earlier` that their scheme does not have."""
        own = set(self.point_ids)
        kept = earlier.arranged([point for point in earlier.point_ids if point not in own])
        return replace(
            self,
            point_ids=self.point_ids + kept.point_ids,
            points=np.vstack([self.points, kept.points]),
            origins=np.append(self.origins, kept.origins),
            hidden=np.append(self.hidden, kept.hidden),
        )

    def to_columns(self) -> dict[str, Any]:
        stored = np.zeros(len(self.point_ids), _STORED_POINT)
        stored["id"], stored["xy"] = self.point_ids, self.points
        stored["origin"], stored["hidden"] = self.origins, self.hidden
        details = {
            "box": self.box and [float(value) for value in self.box],
            "curves": [np.asarray(curve, float).tolist() for curve in self.curves],
            "specimen": self.specimen,
        }
        return {"points": stored.tobytes(), "details": {k: v for k, v in details.items() if v}}

    @classmethod
    def from_columns(cls, points: bytes, details: Mapping[str, Any]) -> Self:
        stored = np.frombuffer(points, _STORED_POINT)
        return cls(
            tuple(stored["id"].tolist()),
            stored["xy"].copy(),
            stored["origin"].copy(),
            stored["hidden"].copy(),
            tuple(details["box"]) if "box" in details else None,
            tuple(np.array(curve, float).reshape(-1, 2) for curve in details.get("curves", ())),
            details.get("specimen"),
        )
