"""Giving a target, such as a texture template, the colors of a source, such as a photo's face."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapewright.engine.color.spaces import ColorSpace, color_space, mean_and_covariance, mix
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array

DISTANCES = {"euclidean": "Normalized Euclidean", "mahalanobis": "Mahalanobis"}
DEFAULT_REACH = 4.0
"""In standard deviations. At the paper's 1, almost no color is near enough to be moved."""
# In gray levels. A channel that varies less holds only rounding, which must not be amplified.
_LEAST_DEVIATION = 0.25


@dataclass(frozen=True, eq=False)
class ColorTransfer:
    """A target, prepared once so that each new source costs little."""

    space: ColorSpace
    values: Array
    """The target in that space."""
    mean: Array
    deviation: Array
    influence: Array | None
    """The color influence map, a weight from 0 to 1 for each pixel; None if transfer is global."""

    @classmethod
    def of(
        cls,
        target: Array,
        space: str = "i1i2i3",
        reach: float | None = None,
        distance: str = "euclidean",
        region: Array | None = None,
    ) -> Self:
        """With a `reach`, only colors near the target's typical one are moved.

        `region` is a boolean mask of the pixels that give the target's statistics: all, if None.
        """
        sample = target if region is None else target[region]
        if sample.size == 0:
            raise ShapewrightError("The region holds no pixels. Choose a larger one.")
        chosen = color_space(space, sample)
        values = chosen.from_rgb(target)
        mean, covariance = mean_and_covariance(values if region is None else values[region])
        floor = _LEAST_DEVIATION * chosen.level
        deviation = np.maximum(np.sqrt(covariance.diagonal()), floor)
        influence = None
        if reach is not None:
            distances = color_distances(values, mean, covariance, distance, floor)
            influence = influence_of(distances, reach)
        return cls(chosen, values, mean, deviation, influence)

    def toward(self, source: Array) -> Array:
        """The target in RGB floats, with the source's mean and deviation (eq. 15, or eq. 20).

        A source with no pixels changes nothing.
        """
        if source.size == 0:
            return self._moved(np.ones_like(self.mean), self.mean)
        mean, covariance = mean_and_covariance(self.space.from_rgb(source))
        return self._moved(np.sqrt(covariance.diagonal()) / self.deviation, mean)

    def toward_color(self, color: Array | tuple[float, float, float]) -> Array:
        """The target in RGB floats, its mean shifted to one RGB color (eq. 21)."""
        mean = self.space.from_rgb(np.array([color], np.float64))[0]
        return self._moved(np.ones_like(self.mean), mean)

    def _moved(self, gain: Array, mean: Array) -> Array:
        change = mix(np.diag(gain - 1), self.values)
        change += (mean - gain * self.mean).astype(change.dtype)
        if self.influence is not None:
            change *= self.influence[..., None]
        return self.space.to_rgb(self.values + change).clip(0, 255)


def color_distances(
    values: Array, mean: Array, covariance: Array, distance: str, floor: float
) -> Array:
    """Each color's distance from the mean, in deviations that are at least `floor`.

    Mahalanobis is eq. 16, with its missing transpose. Euclidean is eq. 17 without its square.
    """
    if distance not in DISTANCES:
        raise ShapewrightError(
            f"There is no color distance {distance!r}. Choose {' or '.join(DISTANCES)}."
        )
    if distance == "euclidean":
        covariance = np.diag(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance)
    whitening = (axes / np.sqrt(np.maximum(variances, floor**2))).T
    return np.linalg.norm(mix(whitening, values - mean.astype(values.dtype)), axis=-1)


def influence_of(distances: Array, reach: float) -> Array:
    """Eq. 19, widened: exp(−3(d / reach)²), which is 1 at no distance and falls to 0 (eq. 18)."""
    if not reach > 0:
        raise ShapewrightError(
            f"The reach is {reach}, but must be above 0. Try {DEFAULT_REACH:g} deviations."
        )
    return np.exp(-3 * (distances / reach) ** 2)
