"""The face's texture: complexion, lines and beard, with the features painted over them."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from shapewright.engine.records import Array
from shapewright.engine.shape.head.anatomy import bump, ramp
from shapewright.sample_data import features
from shapewright.sample_data.features import DOWN, SHADOW
from shapewright.sample_data.portrait import Identity, Portrait
from shapewright.sample_data.sheet import Sheet, clouds, curve, taper

_CORNER, _EXTENT = np.array([-125.0, -85.0]), np.array([250.0, 235.0])


def unwrap(vertices: Array) -> Array:
    """Places on the sheet: the frontal view, with the sides of the head folded out."""
    x, y, z = vertices.T
    behind = np.maximum(z - 22, 0)
    return np.stack([x + np.tanh(x / 20) * behind**2 / (behind + 25), y], axis=-1)


def paint_face(portrait: Portrait, marks: Array, resting: Array, density: float) -> Sheet:
    """The texture, for the unwrapped landmarks with and without the expression."""
    person = portrait.identity
    rng = np.random.default_rng(person.seed)
    sheet = _bare_skin(person, density, rng)
    _lines(sheet, marks, portrait)
    if person.beard > 0:
        _beard(sheet, marks, person, rng)
    features.paint_nose(sheet, marks, rng)
    features.paint_eyes(sheet, marks, resting, portrait)
    features.paint_brows(sheet, marks, person, rng)
    features.paint_mouth(sheet, marks, person, rng)
    return sheet


def complexion(mean: Array, person: Identity) -> Array:
    """The `(n, 3)` tint of each of the mean head's vertices: warm cheeks and dim hollows."""
    x, y, z = np.abs(mean[:, 0]), mean[:, 1], mean[:, 2]
    blush = np.random.default_rng(person.seed).uniform(0.4, 1.2)
    warm = (blush + 0.5 * person.makeup) * bump(x, y, (43, 33), (20, 18))
    warm += 0.7 * bump(x, y, (0, 35), (17, 13)) + 0.3 * bump(x, y, (0, 100), (20, 14))
    dim = bump(x, y, (17, -2), (8, 12)) + 0.5 * bump(x, y, (33, 1), (20, 14))
    dim *= 0.4 + person.eye_shadow
    return 1 - ramp(z, 70, 40)[:, None] * (
        np.outer(warm, [0.0, 0.07, 0.06]) + np.outer(dim, [0.12, 0.14, 0.12])
    )


def _bare_skin(person: Identity, density: float, rng: Generator) -> Sheet:
    width, height = (_EXTENT * density).astype(int).tolist()
    mottle = clouds(rng, (18, 18), (170, 160)) + 0.7 * clouds(rng, (60, 60), (170, 160))
    mottle += rng.standard_normal(mottle.shape, np.float32)
    depth = (0.011 + 0.009 * person.age) * (1 - 0.4 * person.makeup)
    redness = 0.012 * clouds(rng, (12, 12), (170, 160))
    shifts = (0.8 * depth * mottle, 1.15 * depth * mottle + redness, 1.2 * depth * mottle + redness)
    small = cv2.merge([tone * (1 + shift) for tone, shift in zip(person.skin, shifts, strict=True)])
    sheet = Sheet(cv2.resize(small, (width, height)), _CORNER, density)
    count = int(rng.choice([2, 6, 120], p=[0.5, 0.38, 0.12]))
    freckles = np.repeat(rng.normal([0, 25], [34, 14 if count > 50 else 36], (count, 2)), 2, axis=0)
    sizes = rng.uniform(0.4, 1.6, (count, 1))
    sheet.shade(freckles.reshape(count, 2, 2), sizes, (0.8, 0.72, 0.66), 0.55, blur=0.8)
    return sheet


def _lines(sheet: Sheet, marks: Array, portrait: Portrait) -> None:
    age, actions = portrait.identity.age, portrait.expression.actions
    smile = max(actions.get("smile", 0), 0)
    for side, wing, corner, eye in ((-1, 31, 48, 36), (1, 35, 54, 45)):
        out = np.array([side, 1])
        start, end = marks[wing] + out * [5, -6], marks[corner] + out * [5.5, 6]
        fold = curve([start, 0.55 * start + 0.45 * end + out * [4 + smile, -2], end])
        depth = min(0.03 + 0.28 * age + 0.36 * smile**2, 0.55)
        sheet.shade(fold + out * [1.5, -1], taper(fold, 5), SHADOW, 0.45 * depth, blur=4.5)
        sheet.shade(fold, taper(fold, 1.3), SHADOW, 0.7 * depth, blur=1.5)
        rays = out * np.array([[[4, -1], [12, -3]], [[4, 1], [13, 3]], [[3, 3], [10, 8]]])
        sheet.shade(marks[eye] + rays, [0.6, 0], SHADOW, 0.3 * age * (0.6 + smile), blur=0.9)
    furrow = 0.25 * age**3 + (0.06 + 0.25 * age) * actions.get("brow raise", 0)
    if furrow > 0.03:
        line = curve([marks[18], marks[20], marks[[20, 23]].mean(0) + DOWN, marks[23], marks[25]])
        rows = np.stack([line * [1 - 0.08 * k, 0.6] - (23 + 9 * k) * DOWN for k in range(3)])
        sheet.shade(rows, taper(rows, 1), SHADOW, furrow, blur=1.4)


def _beard(sheet: Sheet, marks: Array, person: Identity, rng: Generator) -> None:
    color = np.minimum(0.8 * np.array(person.hair.color), 0.75)
    edge = [marks[0] + [-12, 0], marks[1] + [12, 4], marks[48] + [-20, -8], marks[48] + [-5, 8]]
    edge += [marks[57] + [-14, 11], marks[57] + [0, 6], marks[57] + [14, 11], marks[54] + [5, 8]]
    edge += [marks[54] + [20, -8], marks[15] + [-12, 4], marks[16] + [12, 0]]
    below = [marks[13] + [14, 8], marks[8] + [70, 25], marks[8] + [-70, 25], marks[3] + [-14, 8]]
    jaw = np.concatenate([curve(edge), below])
    lip = [marks[48] + [-4, 5], marks[31] + [-7, 9], marks[33] + [0, 4], marks[35] + [7, 9]]
    moustache = np.concatenate([curve([*lip, marks[54] + [4, 5]]), marks[54:47:-1]])
    grain = np.clip(0.6 + 0.35 * clouds(rng, (150, 300), sheet.pixels.shape[1::-1]), 0, 1)
    grainy = replace(sheet, stencil=grain)
    for outline, blur in ((jaw, 9), (moustache, 3)):
        sheet.fill(outline, color, 0.5 * person.beard**2 + 0.06, blur)
        grainy.fill(outline, color, 0.15 + 0.65 * person.beard, blur)
