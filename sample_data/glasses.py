"""Glasses, as lines in the head's own axes."""

import numpy as np

from shapewright.engine.records import Array
from shapewright.sample_data.portrait import Glasses


def frames(glasses: Glasses, marks: Array) -> Array:
    """`(k, 2, 3)` segments: two rims, a bridge and two arms, around `(68, 3)` resting landmarks."""
    turn = np.linspace(0, 2 * np.pi, 33)
    power = glasses.squareness
    radius = (np.abs(np.cos(turn)) ** power + np.abs(np.sin(turn)) ** power) ** (-1 / power)
    x, y = (np.stack([np.cos(turn), np.sin(turn)]) * radius) * np.array(glasses.lens)[:, None]
    x = x * (1 - 0.004 * y) + glasses.lens[0] + 8
    rim = np.stack([x, y + 3, min(marks[27, 2], -8) - 6 + 0.003 * x**2], axis=-1)
    ear = marks[16] + np.array([3, -13, 12])
    arm = np.stack([rim[30], [ear[0] - 3, rim[30, 1], rim[30, 2] + 5], ear])
    bridge = np.stack([rim[18], rim[18] * [0, 1, 1] - [0, 2, 1]])
    half = np.concatenate([np.stack([line[:-1], line[1:]], 1) for line in (rim, arm, bridge)])
    return np.concatenate([half, half * [-1, 1, 1]])
