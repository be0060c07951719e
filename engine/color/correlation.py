"""How far a color space decorrelates an image's channels."""

import numpy as np

from shapewright.engine.color.spaces import color_space, mean_and_covariance
from shapewright.engine.records import Array

# In gray levels. Below this a channel holds only the rounding of its conversion.
_CONSTANT = 0.02


def channel_correlations(pixels: Array, space: str) -> Array:
    """ρ12, ρ13 and ρ23 (eq. 8), then the mean of their absolute values (eq. 9).

    A correlation with a channel that is constant, or that the space lacks, is undefined: NaN.
    """
    colors = pixels.reshape(-1, 3)
    chosen = color_space(space, colors)
    # Gray has no chroma, though lαβ's and CIELAB's rounded constants give it a trace of some.
    is_gray = space != "rgb" and bool((colors[:, 1:] == colors[:, :1]).all())
    if is_gray or len(chosen.channels) < 3:
        return np.full(4, np.nan)
    _, covariance = mean_and_covariance(chosen.from_rgb(colors))
    deviation = np.sqrt(covariance.diagonal())
    deviation[deviation < _CONSTANT * chosen.level] = np.nan
    pairs = (covariance / np.outer(deviation, deviation))[np.triu_indices(3, 1)].clip(-1, 1)
    return np.append(pairs, np.abs(pairs).mean())
