"""Color spaces, each with the way back to RGB."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Image

SPACE_LABELS = {
    "gray": "Gray",
    "rgb": "RGB",
    "klt": "KLT",
    "i1i2i3": "I1I2I3",
    "lalphabeta": "lαβ",
    "cielab": "CIELAB",
    "ycrcb": "YCrCb",
}
_GRAY = np.array([[0.30, 0.59, 0.11]])  # eq. 22
_OHTA = np.array([[1 / 3, 1 / 3, 1 / 3], [1 / 2, 0, -1 / 2], [-1 / 4, 1 / 2, -1 / 4]])  # eq. 4
# Eq. 5, with 0.1228 for the printed 0.1288: only that matches the inverse in common use.
_CONES = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1228, 0.8444]])
_OPPONENTS = np.array([[1, 1, 1], [1, 1, -2], [1, -1, 0]]) / np.sqrt([[3], [6], [2]])  # eq. 7
_FROM_CONES, _FROM_OPPONENTS = np.linalg.inv(_CONES), np.linalg.inv(_OPPONENTS)
# Far past white, and far below where a power of ten overflows.
_LARGEST_LOG = 6.0


@dataclass(frozen=True)
class ColorSpace:
    """`from_rgb` turns `(..., 3)` into floats `(..., len(channels))`; `to_rgb` does not clip."""

    channels: tuple[str, ...]
    from_rgb: Callable[[Array], Array]
    to_rgb: Callable[[Array], Array]
    level: float = 1.0
    """About how far one of the 255 gray levels moves a color here."""


def color_space(name: str, pixels: Array | None = None) -> ColorSpace:
    """The space with this key of `SPACE_LABELS`. KLT takes its axes from `pixels`."""
    if name in _FIXED:
        return _FIXED[name]
    if name != "klt":
        raise ShapewrightError(
            f"There is no color space {name!r}. Choose one of {', '.join(SPACE_LABELS)}."
        )
    if pixels is None:
        raise ShapewrightError("KLT has no fixed axes. Give the pixels to take them from.")
    return _karhunen_loeve(pixels)


def to_image(rgb: Array) -> Image:
    return np.rint(rgb).clip(0, 255).astype(np.uint8)


def mean_and_covariance(values: Array) -> tuple[Array, Array]:
    """Of `(..., k)` values, in double precision (eq. 2)."""
    channels = np.array(values.reshape(-1, values.shape[-1]).T, np.float64, order="C")
    mean = channels.mean(1)
    channels -= mean[:, None]
    return mean, channels @ channels.T / channels.shape[1]


def mix(matrix: Array, values: Array) -> Array:
    """`matrix` times each color. Doubles stay doubles; all else becomes `float32`."""
    kind = np.float64 if values.dtype == np.float64 else np.float32
    rows = values.reshape(-1, values.shape[-1]).astype(kind, copy=False)
    return (rows @ matrix.T.astype(kind)).reshape(*values.shape[:-1], len(matrix))


def _linear(channels: tuple[str, ...], matrix: Array, inverse: Array) -> ColorSpace:
    return ColorSpace(channels, lambda rgb: mix(matrix, rgb), lambda values: mix(inverse, values))


def _karhunen_loeve(pixels: Array) -> ColorSpace:
    """Eq. 1 to 3: A(I − μ), A's rows being the covariance's eigenvectors by falling eigenvalue."""
    mean, covariance = mean_and_covariance(pixels)
    axes = np.linalg.eigh(covariance)[1].T[::-1]
    # An eigenvector's sign is arbitrary. Turn each the way of the I1I2I3 axis that it resembles.
    axes = axes * np.where((axes * _OHTA).sum(1, keepdims=True) < 0, -1, 1)
    return ColorSpace(
        ("K1", "K2", "K3"),
        lambda rgb: mix(axes, rgb - mean),
        lambda values: mix(axes.T, values) + mean,
    )


def _to_lalphabeta(rgb: Array) -> Array:
    """Eq. 5 to 7. One gray level is added before the logarithm, so black too goes and returns."""
    return mix(_OPPONENTS, np.log10(1 + np.maximum(mix(_CONES, rgb), 0)))


def _from_lalphabeta(values: Array) -> Array:
    return mix(_FROM_CONES, 10 ** np.minimum(mix(_FROM_OPPONENTS, values), _LARGEST_LOG) - 1)


def _from_opencv(channels: tuple[str, ...], there: int, back: int, level: float) -> ColorSpace:
    def convert(values: Array, code: int) -> Array:
        row = np.asarray(values, np.float32).reshape(1, -1, 3)
        return cv2.cvtColor(row, code).reshape(values.shape)

    return ColorSpace(
        channels,
        lambda rgb: convert(rgb / np.float32(255), there),
        lambda values: convert(values, back) * 255,
        level,
    )


_FIXED = {
    "gray": _linear(("Gray",), _GRAY, np.ones((3, 1))),
    "rgb": _linear(("R", "G", "B"), np.eye(3), np.eye(3)),
    "i1i2i3": _linear(("I1", "I2", "I3"), _OHTA, np.linalg.inv(_OHTA)),
    "lalphabeta": ColorSpace(("l", "α", "β"), _to_lalphabeta, _from_lalphabeta, 0.004),
    "cielab": _from_opencv(("L*", "a*", "b*"), cv2.COLOR_RGB2Lab, cv2.COLOR_Lab2RGB, 0.4),
    "ycrcb": _from_opencv(("Y", "Cr", "Cb"), cv2.COLOR_RGB2YCrCb, cv2.COLOR_YCrCb2RGB, 1 / 255),
}
