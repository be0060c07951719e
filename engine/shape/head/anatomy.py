"""The mean adult head as a smooth surface, and where the iBUG landmarks lie on it.

Only the half with x ≥ 0 is described. The surface is a stack of horizontal superellipses (the
bare skull and jaw), with the nose, lips and eye sockets added to its front as a relief.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator

from shapewright.engine.records import Array

# Above the brows the head is a superellipsoid.
CRANIUM_CENTER = np.array([0.0, -20.0, 80.0])
CRANIUM_RADII = np.array([74.0, 85.0, 92.0])
CRANIUM_POWER = 2.3
CROWN, CHIN = -105.0, 117.0
INNER_MOUTH_CORNER = 22.5

# Height y; half width; z at the widest point; reach from there to the front and to the back;
# exponent. The widest points trace the jaw line, from in front of the ear to the chin.
_SECTIONS = np.array(
    [
        [-20.0, 74.0, 80.0, 92.0, 92.0, 2.3],
        [-14.0, 73.7, 78.5, 89.5, 93.0, 2.32],
        [5.0, 72.0, 71.0, 77.5, 96.0, 2.4],
        [24.0, 71.0, 66.0, 72.5, 89.0, 2.35],
        [43.0, 68.6, 62.0, 71.0, 72.0, 2.15],
        [61.0, 64.6, 58.0, 69.0, 62.0, 2.0],
        [78.0, 57.4, 51.0, 61.0, 52.0, 1.9],
        [93.0, 46.2, 40.0, 48.3, 40.0, 1.9],
        [105.0, 32.5, 28.0, 35.0, 34.0, 2.0],
        [113.5, 17.4, 17.5, 18.5, 22.0, 2.0],
        [CHIN, 0.0, 12.0, 0.0, 0.0, 2.0],
    ]
)
# Interpolating the squares of the radii closes the chin roundly instead of in a point.
_POWERS = np.array([2, 1, 2, 2, 1])
_SECTION_AT = PchipInterpolator(_SECTIONS[:, 0], _SECTIONS[:, 1:] ** _POWERS)

# Height y; how far the nose's ridge stands out; its half width.
_NOSE = np.array(
    [
        [-16.0, 0.0, 10.0],
        [-3.0, 3.5, 8.5],
        [10.0, 10.0, 9.0],
        [22.0, 16.8, 10.8],
        [30.0, 20.5, 11.8],
        [34.5, 21.2, 12.0],
        [39.0, 19.0, 10.8],
        [43.0, 13.0, 9.0],
        [46.0, 5.0, 8.0],
        [49.0, 1.2, 8.0],
        [56.0, 0.0, 8.0],
    ]
)
_NOSE_AT = PchipInterpolator(_NOSE[:, 0], _NOSE[:, 1:])
# How far the lips stand out, against the distance below the line where they meet.
_LIPS_AT = PchipInterpolator(
    [-28, -15, -7, -3, 0, 3, 6.5, 11, 17, 28], [0, 3.2, 6.2, 5.4, 3.2, 5.2, 5.6, 3, -1, 0]
)

JAW_HEIGHTS = dict(zip(range(8, 17), _SECTIONS[:1:-1, 0], strict=True))
"""The height of jaw landmarks 8 (the chin) to 16, counted from 0."""
FEATURES = {
    **{22: (12.0, -16.3), 23: (23.5, -20.5), 24: (36.0, -22.0), 25: (48.0, -19.8)},
    **{26: (57.5, -12.5), 27: (0.0, -1.0), 28: (0.0, 10.5), 29: (0.0, 22.0), 30: (0.0, 33.5)},
    **{33: (0.0, 46.0), 34: (7.0, 44.7), 35: (13.5, 42.7)},
    **{42: (18.5, 2.6), 43: (26.5, -3.4), 44: (36.0, -3.5), 45: (44.5, 1.6)},
    **{46: (36.5, 5.2), 47: (27.0, 5.2)},
    **{51: (0.0, 61.0), 52: (6.5, 59.8), 53: (16.0, 62.8), 54: (25.5, 68.5)},
    **{55: (16.5, 75.3), 56: (7.5, 78.1), 57: (0.0, 78.7)},
    **{62: (0.0, 67.7), 63: (7.0, 67.2), 64: (INNER_MOUTH_CORNER, 68.3)},
    **{65: (7.0, 67.6), 66: (0.0, 68.1)},
}
"""The other landmarks with x ≥ 0, as seen from the front."""


def mouth_line(x: Array) -> Array:
    """The height at which the lips meet."""
    return np.interp(x, [0, 7, INNER_MOUTH_CORNER, 25.5], [67.9, 67.4, 68.3, 68.5])


def bump(x: Array, y: Array, at: tuple[float, float], reach: tuple[float, float]) -> Array:
    """1 at a place, falling smoothly to 1/e at `reach` from it."""
    return np.exp(-(((x - at[0]) / reach[0]) ** 2) - ((y - at[1]) / reach[1]) ** 2)


def ramp(value: Array, start: float | Array, end: float | Array) -> Array:
    """0 at `start` and before it, rising smoothly to 1 at `end`."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def section(y: Array) -> Array:
    """Half width, middle z, front reach, back reach and exponent at each height: `(5, n)`."""
    lower = np.maximum(_SECTION_AT(np.maximum(y, CRANIUM_CENTER[1])), 0) ** (1 / _POWERS)
    rise = np.clip((CRANIUM_CENTER[1] - y) / CRANIUM_RADII[1], 0, 1)
    lower[:, [0, 2, 3]] *= ((1 - rise**CRANIUM_POWER) ** (1 / CRANIUM_POWER))[:, None]
    return lower.T


def skull(angle: Array, y: Array) -> Array:
    """`(n, 3)` points of the bare head; `angle` runs from 0 in front to π behind."""
    width, middle, front, back, power = section(y)
    across, along = np.sin(angle), np.cos(angle)
    radius = (np.abs(across) ** power + np.abs(along) ** power) ** (-1 / power)
    z = middle - np.where(along > 0, front, back) * radius * along
    return np.stack([width * radius * across, y, z], axis=-1)


def skull_front(x: Array, y: Array) -> Array:
    """The points of the bare head that are seen at `x` and `y` from the front."""
    width, middle, front, _, power = section(y)
    across = np.minimum(x / np.maximum(width, 1e-9), 1)
    return np.stack([x, y, middle - front * (1 - across**power) ** (1 / power)], axis=-1)


def add_face(points: Array) -> Array:
    """Raise the nose, lips and cheeks on points of the bare head, and sink the eye sockets."""
    x, y, z = points.T
    relief = _nose(x, y) + _lips(x, y) + _eye_socket(x, y)
    relief += _cheek(x, y) + 2.5 * bump(x, y, (0, 103), (18, 10))
    return np.stack([x, y, z - relief * ramp(z, 60, 30)], axis=-1)


def _nose(x: Array, y: Array) -> Array:
    height, width = _NOSE_AT(np.clip(y, _NOSE[0, 0], _NOSE[-1, 0])).T
    across = x / width
    flanks = 0.22 * ramp(y, 38, 24)
    profile = (1 - flanks) * np.exp(-(across**2.1)) + flanks * np.exp(-((across / 1.9) ** 2))
    ridge = np.maximum(height, 0) * profile + 1.8 * bump(x, y, (0, 34), (8.5, 6.5))
    wing = 12.5 * np.exp(-((((x - 11.2) / 7.4) ** 2 + ((y - 37.5) / 7.2) ** 2) ** 2))
    return (ridge**3 + wing**3) ** (1 / 3)


def _lips(x: Array, y: Array) -> Array:
    fullness = 0.45 + 0.55 * np.exp(-((x / 20) ** 2))
    below = np.clip((y - mouth_line(x)) / fullness, -28, 28)
    philtrum = 0.7 * bump(x, y, (0, 56), (3.2, 5))
    corner = 1.5 * bump(x, y, (27, 68.5), (5, 6))
    return _LIPS_AT(below) * np.exp(-((x / 21) ** 3)) - philtrum - corner


def _cheek(x: Array, y: Array) -> Array:
    cheekbone = 5.0 * bump(x, y, (45, 27), (20, 17)) + 1.5 * bump(x, y, (29, 42), (10, 14))
    return cheekbone - 3.5 * bump(x, y, (47, 68), (15, 22))


def _eye_socket(x: Array, y: Array) -> Array:
    socket = 9.0 * bump(x, y, (21, -1), (13, 13)) + 6.0 * bump(x, y, (46, 0), (17, 12))
    eyeball = 5.0 * bump(x, y, (31, 0.5), (11, 8.5))
    return eyeball - socket + 2.0 * bump(x, y, (32, -17), (22, 8))
