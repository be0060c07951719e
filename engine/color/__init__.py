"""Color spaces, channel correlation, color transfer and simulated illuminants.

Everything takes RGB on the scale of 0 to 255 with channels last: images and `(p, 3)` textures
alike, as `uint8` or floats. Equation numbers are those of Ionita and Corcoran (2008).
"""

from shapewright.engine.color.correlation import channel_correlations
from shapewright.engine.color.illuminants import ILLUMINANTS, relight
from shapewright.engine.color.spaces import SPACE_LABELS, ColorSpace, color_space, to_image
from shapewright.engine.color.transfer import DEFAULT_REACH, DISTANCES, ColorTransfer

__all__ = [
    "DEFAULT_REACH",
    "DISTANCES",
    "ILLUMINANTS",
    "SPACE_LABELS",
    "ColorSpace",
    "ColorTransfer",
    "channel_correlations",
    "color_space",
    "relight",
    "to_image",
]
