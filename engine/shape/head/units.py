"""How the head varies: named displacement fields over the mean surface.

A shape unit is one standard deviation between adults. An action unit at 1 is the full movement.
"""

import numpy as np

from shapewright.engine.records import Array
from shapewright.engine.shape.head.anatomy import (
    FEATURES,
    INNER_MOUTH_CORNER,
    bump,
    mouth_line,
    ramp,
)

Units = dict[str, Array]
"""The `(n, 3)` displacement of every vertex, by the unit's name."""


def shape_units(vertices: Array) -> Units:
    """What tells people apart. All but the last three, named `uneven`, are symmetric."""
    x, y, z = np.abs(vertices[:, 0]), vertices[:, 1], vertices[:, 2]
    front = ramp(z, 65, 25)
    local = _eye_shapes(x, y) | _nose_shapes(x, y, z) | _mouth_shapes(x, y)
    half = _skull_shapes(x, y, z) | {name: unit * front[:, None] for name, unit in local.items()}
    side = vertices[:, 0]
    return _mirrored(half, side) | {
        "uneven eyes": _move(y=0.016 * side * front * np.exp(-(((y + 8) / 28) ** 2))),
        "uneven nose": _move(x=0.9 * front * bump(x, y, (0, 35), (24, 20))),
        "uneven jaw": _move(x=1.6 * ramp(y, 20, 120)),
    }


def action_units(vertices: Array) -> Units:
    """Expressions. All but the last two, named `one-sided`, are symmetric."""
    x, y, z = np.abs(vertices[:, 0]), vertices[:, 1], vertices[:, 2]
    front = ramp(z, 65, 25)[:, None]
    local = _mouth_actions(x, y) | _eye_actions(x, y)
    half = {"jaw drop": _jaw_drop(x, y, z)} | {name: unit * front for name, unit in local.items()}
    units = _mirrored(half, vertices[:, 0])
    right = np.tanh(vertices[:, :1] / 20)
    return units | {
        "one-sided smile": 0.5 * right * units["smile"],
        "one-sided brow": 0.5 * right * units["brow raise"],
    }


def _move(x: Array | float = 0.0, y: Array | float = 0.0, z: Array | float = 0.0) -> Array:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _mirrored(half: Units, side: Array) -> Units:
    return {name: unit * _move(np.sign(side), 1, 1) for name, unit in half.items()}


def _plateau(x: Array, y: Array, at: tuple[float, float], reach: tuple[float, float]) -> Array:
    """Like `bump` with a flat top, so that a feature moves as a whole."""
    return np.exp(-((((x - at[0]) / reach[0]) ** 2 + ((y - at[1]) / reach[1]) ** 2) ** 2))


def _skull_shapes(x: Array, y: Array, z: Array) -> Units:
    outer = ramp(x, 25, 70)
    cheek = bump(x, y, (50, 55), (26, 30)) * ramp(z, 90, 50)
    chin = bump(x, y, (0, 108), (40, 22))
    return {
        "face width": _move(x=0.9 * x / 70 + 2.4 * outer),
        "face length": _move(y=0.036 * y * ramp(y, -10, 30)),
        "face depth": _move(z=0.06 * z * ramp(z, 0, 40)),
        "forehead height": _move(y=-3.5 * ramp(y, -25, -100)),
        "jaw width": _move(x=0.045 * x * ramp(y, 15, 85)),
        "jaw angle": _move(y=2.4 * bump(x, y, (55, 85), (28, 30))),
        "ear height": _move(y=3.0 * ramp(z, 25, 70) * ramp(y, 110, 20) * ramp(y, -70, -10)),
        "cheek fullness": _move(x=1.4 * cheek * outer, z=-2.0 * cheek),
        "chin length": _move(y=2.4 * ramp(y, 78, 112)),
        "chin width": _move(x=0.09 * x * chin),
        "chin projection": _move(z=-2.6 * chin),
    }


def _eye_shapes(x: Array, y: Array) -> Units:
    eye = _plateau(x, y, (31.5, 1), (25, 17))
    brow = ramp(y, -4, -15) * ramp(y, -65, -28)
    return {
        "eye spacing": _move(x=1.3 * ramp(x, 0, 18) * ramp(x, 75, 48) * ramp(np.abs(y), 45, 15)),
        "eye width": _move(x=0.065 * (x - 31.5) * eye),
        "eye opening": _move(y=0.13 * (y - 2) * _plateau(x, y, (31.5, 1), (24, 11))),
        "eye slant": _move(y=-0.055 * (x - 31.5) * eye),
        "eye depth": _move(z=1.7 * eye * ramp(x, 3, 16)),
        "brow height": _move(y=-2.0 * brow),
        "brow slant": _move(y=-0.065 * (x - 33) * brow * ramp(x, 80, 58)),
        "brow arch": _move(y=-1.5 * (np.exp(-(((x - 38) / 15) ** 2)) - 0.4) * brow),
        "brow spacing": _move(x=1.6 * brow * ramp(x, 0, 11) * ramp(x, 50, 12)),
        "brow length": _move(x=1.5 * brow * np.exp(-(((x - 55) / 14) ** 2))),
        "brow ridge": _move(z=-1.6 * bump(x, y, (15, -17), (38, 13))),
    }


def _nose_shapes(x: Array, y: Array, z: Array) -> Units:
    base = _plateau(x, y, (0, 38), (28, 18))
    tip = bump(x, y, (0, 35), (12, 11))
    return {
        "nose length": _move(y=2.0 * bump(x, y, (0, 41), (36, 24))),
        "nose width": _move(x=0.095 * x * base),
        "nose projection": _move(z=0.11 * np.minimum(z + 6, 0) * _plateau(x, y, (0, 28), (24, 22))),
        "nose bridge": _move(z=-1.7 * bump(x, y, (0, 9), (10, 15))),
        "nose tip": _move(y=-1.4 * tip),
    }


def _mouth_shapes(x: Array, y: Array) -> Units:
    mouth = _plateau(x, y, (0, 69), (42, 21))
    below = y - mouth_line(x)
    lips = _plateau(x, y, (0, 68), (32, 16))
    return {
        "mouth height": _move(y=1.7 * mouth),
        "mouth width": _move(x=0.075 * x * mouth),
        "mouth curve": _move(y=-1.1 * bump(x, y, (27, 68), (14, 14))),
        "mouth projection": _move(z=-2.0 * bump(x, y, (0, 68), (32, 22))),
        "lip fullness": _move(y=0.19 * below * lips, z=-0.7 * lips),
        "upper lip": _move(y=0.13 * np.minimum(below, 0) * lips),
    }


def _parting(x: Array) -> Array:
    """How far the lips part, from 1 in the middle to 0 at the corners."""
    return np.maximum(1 - (x / INNER_MOUTH_CORNER) ** 2, 0) ** 0.7


def _jaw_drop(x: Array, y: Array, z: Array) -> Array:
    below = y - mouth_line(x)
    cheek = ramp(below, -24 - 0.3 * x, 26 + 0.1 * x)
    jaw = cheek + _parting(x) * ((below > 0) - cheek)
    lever = np.clip(1 - z / 95, 0, 1.1)
    narrow = -0.07 * x * bump(x, y, (25, 70), (35, 22))
    return _move(narrow, 19 * jaw * lever, 7 * jaw * lever)


def _mouth_actions(x: Array, y: Array) -> Units:
    below = y - mouth_line(x)
    corner = bump(x, y, (28, 67), (20, 19))
    lifted = ramp(x, -2, 33) * bump(np.maximum(x, 28), y, (28, 67), (20, 20))
    cheek = bump(x, y, (38, 36), (20, 19))
    mouth = _plateau(x, y, (0, 68), (40, 22))
    thinner = -0.17 * below * _plateau(x, y, (0, 68), (30, 15))
    wider = x / 25.5 * bump(np.maximum(x, 25), y, (25, 67), (24, 24))
    upper = (below < 0) * _parting(x) * ramp(below, -28, -5)
    lower = (below > 0) * _parting(x) * ramp(below, 42, 9)
    return {
        "smile": _move(
            x=6.5 * wider,
            y=-7.5 * lifted - 2.0 * cheek - 0.8 * mouth + thinner,
            z=5.0 * corner + 1.5 * mouth - 4.0 * cheek,
        ),
        "upper lip raise": _move(y=-4.0 * upper),
        "lower lip drop": _move(y=7.0 * lower),
        "lip stretch": _move(x=4.0 * wider, y=thinner, z=2.5 * corner),
        "pucker": _move(x=-6.0 * wider, y=-thinner, z=-6.0 * mouth),
        "frown": _move(y=4.0 * corner),
    }


def _eye_actions(x: Array, y: Array) -> Units:
    upper, lower = (
        np.interp(x, *np.transpose([FEATURES[point] for point in lid]))
        for lid in ((42, 43, 44, 45), (42, 47, 46, 45))
    )
    gap = lower - upper
    down = np.clip((y - upper) / np.maximum(gap, 1e-6), 0, 1)
    upper_lid = gap * (1 - down) * ramp(y, -18, upper)
    lower_lid = gap * down * ramp(y, 24, lower)
    brow = ramp(y, -3, -16) * ramp(y, -80, -25) * ramp(x, 85, 45)
    inner = brow * ramp(x, 55, 10)
    return {
        "blink": _move(y=0.9 * upper_lid - 0.08 * lower_lid),
        "squint": _move(y=0.2 * upper_lid - 0.35 * lower_lid + 0.8 * brow),
        "brow raise": _move(y=-6.5 * brow),
        "brow lower": _move(x=-2.5 * inner * ramp(x, 0, 11), y=3.2 * inner + 0.8 * brow),
    }
