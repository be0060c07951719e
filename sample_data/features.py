"""Paint the eyes, brows, nose and mouth through the landmarks, so that the two agree exactly.

`marks` are the 68 landmarks' places on the sheet, in millimeters.
"""

import numpy as np
from numpy.random import Generator

from shapewright.engine.records import Array
from shapewright.sample_data.portrait import Identity, Portrait
from shapewright.sample_data.sheet import Sheet, curve, spot, taper

SHADOW = np.array([0.5, 0.39, 0.37])
"""Skin is redder in its folds."""
DOWN = np.array([0.0, 1.0])
_LASHES = (0.07, 0.05, 0.05)
_EYE_RADIUS = 12.0
# For each side: the direction away from the nose, and landmarks from the inner end outward.
_EYES = ((-1, [39, 38, 37, 36], [39, 40, 41, 36]), (1, [42, 43, 44, 45], [42, 47, 46, 45]))
_BROWS = ((-1, [21, 20, 19, 18, 17]), (1, [22, 23, 24, 25, 26]))


def paint_eyes(sheet: Sheet, marks: Array, resting: Array, portrait: Portrait) -> None:
    """`resting` are the landmarks without expression: lids move over eyes that stay put."""
    person = portrait.identity
    for side, above, below in _EYES:
        upper, lower = curve(marks[above]), curve(marks[below])
        _lids(sheet, 0.7 * curve(resting[above]) + 0.3 * upper, lower, side, person)
        center = resting[[above[0], above[-1]]].mean(0) + np.array([0.2 * side, -1.7])
        center += _EYE_RADIUS * np.sin(np.radians(portrait.expression.gaze)) * [1, -1]
        _eyeball(sheet.inside(np.concatenate([upper, lower[::-1]])), upper, center, portrait)
        _lashes(sheet, upper, lower, side, person)


def _lids(sheet: Sheet, upper: Array, lower: Array, side: int, person: Identity) -> None:
    depth = person.eye_shadow
    fold = upper - DOWN * person.lid_fold * (0.45 + taper(upper, 0.55))[:, None]
    fold[:, 0] += side * np.linspace(-0.5, 2.5, len(fold))
    sheet.shade(fold, taper(fold, 7), SHADOW, 0.15 + 0.3 * depth + 0.25 * person.makeup, blur=6)
    sheet.shade(fold, taper(fold, 0.9), SHADOW, 0.65, blur=0.9)
    sheet.shade(lower + 2 * DOWN, taper(lower, 4), SHADOW, 0.12 + 0.25 * depth, blur=4)
    sheet.shade(spot(upper[0] - [1.5 * side, 0]), 5, SHADOW, 0.15 + 0.25 * depth, blur=4)
    # The upper lid's fold and its lashes' shadow run on past the outer corner.
    tail = np.array([upper[-3], upper[-1] + [4 * side, 1.5]])
    sheet.shade(tail, [4, 1.5], SHADOW, 0.4 + 0.4 * depth, blur=2.2)
    bag = lower + DOWN * (2 + taper(lower, 3 + 3 * person.age))[:, None]
    sheet.shade(bag[1:-2], taper(bag[1:-2], 1.4), SHADOW, 0.14 + 0.3 * person.age, blur=1.8)


def _eyeball(eye: Sheet, upper: Array, center: Array, portrait: Portrait) -> None:
    iris, pupil = np.array(portrait.identity.iris), spot(center)
    white = np.array([0.5, 0.5, 0.49]) + 0.38 * np.array(portrait.identity.skin)
    white *= 1.05 - 0.22 * portrait.identity.eye_shadow
    eye.stroke(upper[[0, -1]], 24, white)
    eye.shade(spot(upper[0]), 9, (0.8, 0.66, 0.64), 0.8, blur=5)
    eye.shade(spot(upper[-1]), 9, (0.7, 0.62, 0.6), 0.8, blur=5)
    eye.stroke(spot(upper[0]), 6, np.multiply(portrait.identity.skin, (0.8, 0.64, 0.64)), blur=1)
    eye.stroke(pupil, 12, 0.45 * iris, blur=0.7)
    eye.stroke(pupil + 0.3 * DOWN, 9.6, iris, blur=1.2)
    eye.stroke(pupil, 4.4, (0.03, 0.025, 0.025), blur=0.6)
    eye.shade(upper, 3.2, (0.45, 0.41, 0.41), 0.85, blur=2.2)
    light, pose = portrait.light, portrait.pose
    glint = np.radians([light.azimuth - 2 * pose.yaw, 2 * pose.pitch - light.elevation]) / 2
    eye.stroke(pupil + 6 * np.sin(glint), 1.2 + 0.7 * light.softness, 1.15, 0.9)


def _lashes(sheet: Sheet, upper: Array, lower: Array, side: int, person: Identity) -> None:
    rim = np.array(person.skin) * [1, 0.86, 0.86]
    sheet.stroke(lower + 0.4 * DOWN, taper(lower, 0.8), rim, 0.6)
    sheet.shade(lower[2:] + 1.1 * DOWN, 0.7, 0.4, 0.35 + 0.45 * person.makeup, blur=0.9)
    weight = np.interp(np.linspace(0, 1, len(upper)), [0, 0.3, 0.8, 1], [0.4, 1.2, 1.6, 1.1])
    width = weight * (1 + 0.8 * person.makeup)
    sheet.stroke(upper - DOWN * 0.3 * width[:, None], width, _LASHES, 0.88, blur=0.6)
    # As the lid closes, the lashes turn from pointing up to pointing down.
    lean = np.interp((lower - upper)[:, 1].max(), [1, 5], [1.2, -1])
    tips = upper[4:] + np.outer(np.linspace(0.1, 1.4, len(upper) - 4), [side, 0]) + lean * DOWN
    tips += (tips - upper[4:]) * (0.3 + person.makeup)
    sheet.stroke(np.stack([upper[4:], tips], axis=1), [0.5, 0.1], _LASHES, 0.5)


def paint_brows(sheet: Sheet, marks: Array, person: Identity, rng: Generator) -> None:
    """Labelers put the points along a brow's upper half, and at its two ends."""
    color = np.minimum(0.7 * np.array(person.hair.color), 0.42 * np.array(person.skin) ** 1.4)
    profile = person.brow_thickness * np.array([0.95, 1.1, 1, 0.78, 0.3])
    for side, indices in _BROWS:
        spine = marks[indices] + np.outer(profile, DOWN) * 0.28
        spine[0, 0] += side * 0.25 * profile[0]
        line, width = curve(spine), curve(profile)
        sheet.stroke(line[1:], 0.9 * width[1:], color, 0.75 * person.brow_density**1.5, blur=2.6)
        along, across = rng.random(150) * 0.96, rng.triangular(-0.7, 0, 0.7, 150)
        x, y, breadth = (
            np.interp(along, np.linspace(0, 1, len(line)), part) for part in (*line.T, width)
        )
        angle = np.interp(along, [0, 0.15, 0.55, 1], [1.25, 0.6, 0.05, -0.65]) + 0.6 * across
        angle += rng.normal(0, 0.15, len(angle))
        half = 2.1 * np.stack([side * np.cos(angle), -np.sin(angle)], axis=-1)
        middle = np.stack([x, y + across * breadth], axis=-1)
        hairs = np.stack([middle - half, middle + half], axis=1)
        sheet.stroke(hairs, [0.25, 0.0], color, 0.2 + 0.45 * person.brow_density)


def paint_nose(sheet: Sheet, marks: Array, rng: Generator) -> None:
    size = rng.uniform(1.6, 3.8)
    for side, outer, inner in ((-1, marks[31], marks[32]), (1, marks[35], marks[34])):
        breadth = abs(outer[0] - marks[33, 0]) / 13
        wing = curve(outer + np.array([[3, -12], [5.3, -6.5], [4.2, -1], [0, 1.3]]) * [side, 1])
        sheet.shade(wing, taper(wing, 1.8), SHADOW, 0.5, blur=1.9)
        nostril = curve(
            [inner + np.array([-2 * side, -1.8]), (inner + outer) / 2 - [side, 2.7], outer - DOWN]
        )
        sheet.shade(nostril, taper(nostril, 5.5), SHADOW, 0.45, blur=2.4)
        sheet.shade(nostril, taper(nostril, size * breadth), (0.3, 0.22, 0.22), 0.9, blur=1)
    sheet.shade(marks[[33, 51]] + [[0, 3], [0, -3]], [2, 4], SHADOW, 0.12, blur=2.5)
    sheet.shade(curve(marks[31:36]) + 0.8 * DOWN, 1.6, SHADOW, 0.3, blur=1.8)


def paint_mouth(sheet: Sheet, marks: Array, person: Identity, rng: Generator) -> None:
    top, bottom = curve(marks[48:55]), curve(marks[[48, 59, 58, 57, 56, 55, 54]])
    upper, lower = _lip_rim(marks[[60, 61, 62, 63, 64]]), _lip_rim(marks[[60, 67, 66, 65, 64]])
    color = np.array(person.lips)
    sheet.shade(bottom[5:-5] + 2.5 * DOWN, 4, SHADOW, rng.uniform(0.2, 0.65), blur=3)
    outline = np.concatenate([top, bottom[::-1]])
    lips = sheet.inside(outline, blur=rng.uniform(1, 2.2) * (1 - 0.5 * person.makeup))
    lips.stroke(marks[[51, 57]], 90, color)
    lips.shade(upper - 2 * DOWN, 6, (0.9, 0.86, 0.87), blur=2)
    swell = curve(0.5 * (marks[[67, 66, 65]] + marks[[58, 57, 56]])) - 0.5 * DOWN
    lips.stroke(swell, 2.4, 0.45 + 0.6 * color, rng.uniform(0.1, 0.45), blur=2.6)
    x = marks[62, 0] + rng.uniform(-19, 19, 22)
    creases = np.stack([np.stack([x, np.interp(x, *rim.T)], -1) for rim in (top, bottom)], axis=1)
    lips.shade(creases, 0.3, 0.9, 0.6)
    gap = marks[66, 1] - marks[62, 1]
    if gap > 0.8:
        _teeth(sheet.inside(np.concatenate([upper, lower[::-1]])), marks, upper, lower)
    apart = min(gap / 4, 1)
    for rim in (upper, lower):
        line = np.concatenate([marks[48:49], rim, marks[54:55]])
        sheet.shade(line, 0.8, (0.48, 0.37, 0.37), 0.9 - 0.45 * apart, blur=0.9)
    sheet.shade(np.stack([marks[[48, 60]], marks[[54, 64]]]), 2.6, SHADOW, 0.5, blur=2.8)


def _lip_rim(points: Array) -> Array:
    """A lip's inner edge through its five landmarks, rounded toward the corners."""
    x = points[:, 0]
    turn = np.arccos(np.clip((x[0] + x[-1] - 2 * x) / (x[-1] - x[0]), -1, 1))
    chord = np.interp(x, x[[0, -1]], points[[0, -1], 1])
    depth = (points[:, 1] - chord)[1:-1] / np.sin(turn[1:-1]) ** 1.4
    fine = np.linspace(0, np.pi, 21)
    ends = points[0] + np.outer((1 - np.cos(fine)) / 2, points[-1] - points[0])
    return ends + np.outer(np.interp(fine, turn[1:-1], depth) * np.abs(np.sin(fine)) ** 1.4, DOWN)


def _teeth(mouth: Sheet, marks: Array, upper: Array, lower: Array) -> None:
    middle, gap = marks[62, 0], marks[66, 1] - marks[62, 1]
    mouth.stroke(marks[[60, 64]], 20 + 2 * gap, (0.17, 0.06, 0.06))
    mouth.stroke(lower[6:-6], 0.7 * gap, (0.55, 0.25, 0.26), 0.8, blur=4)
    edges = np.array([-27, -23.5, -19.5, -14.5, -8.3, 0, 8.3, 14.5, 19.5, 23.5, 27])
    bite = marks[62, 1] + min(0.72 * gap + 0.5, 8.5) - 0.006 * edges**2
    gums = np.maximum(marks[66, 1] - min(0.15 * gap, 3), bite[5] + 1.2) - 0.006 * edges**2
    mouth.stroke(np.stack([middle + 0.8 * edges, gums + 4], -1), 8, (0.64, 0.58, 0.53))
    mouth.stroke(np.stack([middle + edges, bite - 6], -1), 12, (0.88, 0.84, 0.77))
    tips = np.stack([middle + edges, bite], -1)
    mouth.shade(np.stack([tips - 10 * DOWN, tips], axis=1), [0.1, 0.5], (0.7, 0.63, 0.58), 0.6)
    mouth.shade(upper, 1.6, (0.7, 0.55, 0.53), 0.7, blur=1.6)
    for corner in marks[[60, 64]]:
        mouth.shade(spot(corner), 15, (0.25, 0.17, 0.16), 0.95, blur=8)
