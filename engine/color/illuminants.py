"""A photo as it would look under another light, taken with a right or wrong white balance."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.color.spaces import to_image
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Image


@dataclass(frozen=True)
class Illuminant:
    label: str
    chromaticity: tuple[float, float]
    """CIE 1931 x and y."""


ILLUMINANTS = {
    "horizon": Illuminant("Horizon 2300 K", (0.4959, 0.4152)),
    "incandescent": Illuminant("Incandescent A", (0.44757, 0.40745)),
    "fluorescent": Illuminant("Fluorescent F11", (0.38052, 0.37713)),
    "daylight": Illuminant("Daylight D65", (0.31271, 0.32902)),
}
_SRGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_STEPS = 2**16 - 1
_ENCODED = to_image(np.interp(np.arange(_STEPS + 1) / _STEPS, _LINEAR, np.arange(256)))


def relight(image: Image, illuminant: str, white_balance: str) -> Image:
    """The photo, taken as well balanced, under one of `ILLUMINANTS` and balanced for another.

    In linear light, the three sensors (Bradford's) are scaled by the light's white over the
    balance's white. Gray keeps its luminance, and what leaves the sRGB gamut clips, as in a camera.
    """
    gains = _sensed_white(illuminant) / _sensed_white(white_balance)
    sensors = _BRADFORD @ _SRGB_TO_XYZ
    cast = np.linalg.solve(sensors, gains[:, None] * sensors)
    cast /= _SRGB_TO_XYZ[1] @ cast.sum(1)
    linear = cv2.LUT(image.reshape(1, -1, 3), _LINEAR.astype(np.float32))
    steps = cv2.transform(linear, cast * _STEPS).clip(0, _STEPS).astype(np.uint16)
    return _ENCODED[steps].reshape(image.shape)


def _sensed_white(name: str) -> Array:
    if name not in ILLUMINANTS:
        raise ShapewrightError(
            f"There is no illuminant {name!r}. Choose one of {', '.join(ILLUMINANTS)}."
        )
    x, y = ILLUMINANTS[name].chromaticity
    return _BRADFORD @ np.array([x / y, 1, (1 - x - y) / y])
