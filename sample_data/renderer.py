"""Turn a portrait into a picture with exact landmarks."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.head import Camera, Head, build_head
from shapewright.engine.shape.head.anatomy import ramp
from shapewright.sample_data import body, hair, lighting, raster, skin
from shapewright.sample_data.backdrop import backdrop
from shapewright.sample_data.body import Part
from shapewright.sample_data.glasses import frames
from shapewright.sample_data.portrait import Expression, Portrait
from shapewright.sample_data.sheet import Sheet

_SPACING = 2.4
_OVERSAMPLING = 2
_STRANDS_A_LOCK = 3


class Rendering(NamedTuple):
    image: Image
    points: Points
    """`(68, 2)` in the iBUG scheme."""
    mask: Array
    """`(height, width)` booleans: True on the person, False on the background."""


@dataclass(frozen=True, eq=False)
class _Lines:
    """`(k, n, 3)` strands in the camera's axes, and their lit colors."""

    paths: Array
    colors: Array
    width: float


def render(portrait: Portrait, size: tuple[int, int] = (256, 256)) -> Rendering:
    """Render a portrait at this width and height."""
    head, camera = build_head(_SPACING), portrait.camera(size)
    person, pose = portrait.identity, portrait.pose
    resting = head.vertices(np.array(person.shape))
    vertices = _with_expression(head, resting, portrait.expression)
    rng = np.random.default_rng(portrait.scene)

    density = float(np.clip(1.8 * camera.scale, 1.2, 5))
    marks = resting[head.landmarks]
    face = skin.paint_face(
        portrait, skin.unwrap(vertices[head.landmarks]), skin.unwrap(marks), density
    )
    shirt = body.paint_shirt(person, density / 2, rng)
    on_face = [_head_part(head, vertices, portrait), *body.ears(marks, person, pose)]
    mesh, texture = _joined(on_face, face, body.torso(marks, person, pose), shirt)
    lines = [*_glasses(marks, portrait), *_hair(head, resting, portrait)]

    figure = _draw(mesh, texture, lines, portrait, camera, size)
    image = _develop(figure, backdrop(size, rng), rng)
    return Rendering(image, head.points(vertices, camera), figure[..., 3] >= 0.5)


def _with_expression(head: Head, resting: Array, expression: Expression) -> Array:
    """The lids travel as far as this person's eyes are open, so that they meet and never cross."""
    lids = head.landmarks[[43, 47]]
    opening = np.ptp(resting[lids, 1]) / np.ptp(head.mean[lids, 1])
    travel = np.where(np.isin(head.action_names, ["blink", "squint"]), opening, 1)
    return resting + np.tensordot(travel * head.action(expression.actions), head.action_units, 1)


def _develop(figure: Array, background: Array, rng: np.random.Generator) -> Image:
    """Lay the figure over the background, and add a sensor's noise."""
    *colors, cover = cv2.split(figure)
    noise = 0.006 * rng.standard_normal(cover.shape, np.float32)
    layers = zip(colors, cv2.split(background), strict=True)
    picture = cv2.merge([front + (1 - cover) * back + noise for front, back in layers])
    return np.clip(255 * picture + 0.5, 0, 255).astype(np.uint8)


def _head_part(head: Head, vertices: Array, portrait: Portrait) -> Part:
    person = portrait.identity
    roots = hair.scalp(head.mean, person.hair) * min(0.3 + person.hair.length / 30, 1)
    tint = skin.complexion(head.mean, person)
    tint += roots[:, None] * (0.75 * np.divide(person.hair.color, person.skin) - tint)
    # The chest throws light back up under the chin.
    x, y, _ = head.mean.T
    tint *= 1 + 0.2 * (ramp(y + 0.011 * x**2, 104, 120) * ramp(y, 60, 95))[:, None]
    bearded = person.beard * ramp(head.mean[:, 1], 42, 55)
    gloss = (1 - roots) * (1 - bearded) * _dry_eyes_and_mouth(head)
    turned = vertices @ portrait.pose.rotation.T
    return Part(turned, head.triangles, skin.unwrap(vertices), tint, gloss)


def _dry_eyes_and_mouth(head: Head) -> Array:
    """Skin's broad sheen would gray the pupils, the brows and the open mouth."""
    x, y = np.abs(head.mean[:, 0]), head.mean[:, 1]
    eyes = ramp(np.hypot((x - 32) / 20, (y + 5) / 18), 0.6, 1.3)
    return eyes * ramp(np.hypot(x / 26, (y - 68) / 4), 0.7, 1.3)


def _joined(on_face: list[Part], face: Sheet, torso: Part, shirt: Sheet) -> tuple[Part, Array]:
    """One mesh, placed in the pixels of one texture that has the shirt below the face."""
    (rows, columns), (shirt_rows, shirt_columns) = face.pixels.shape[:2], shirt.pixels.shape[:2]
    texture = np.zeros((rows + shirt_rows, columns, 3), np.float32)
    texture[:rows], texture[rows:, :shirt_columns] = face.pixels, shirt.pixels
    parts = [replace(part, places=_placed(part, face, 0)) for part in on_face]
    parts.append(replace(torso, places=_placed(torso, shirt, rows)))
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    joined = Part(
        vertices=np.concatenate([part.vertices for part in parts], dtype=np.float32),
        triangles=np.concatenate([p.triangles + at for p, at in zip(parts, starts, strict=True)]),
        places=np.concatenate([part.places for part in parts]),
        tint=np.concatenate([part.tint for part in parts]),
        gloss=np.concatenate([part.gloss for part in parts]),
    )
    return joined, texture


def _placed(part: Part, sheet: Sheet, top: int) -> Array:
    limit = np.array(sheet.pixels.shape[1::-1]) - 2
    return np.clip(sheet.to_pixels(part.places), 0, limit) + np.array([0, top])


def _hair(head: Head, resting: Array, portrait: Portrait) -> list[_Lines]:
    person, light, pose = portrait.identity, portrait.light, portrait.pose
    if person.hair.length == 0:
        return []
    rng = np.random.default_rng(person.seed)
    locks = hair.grow(person.hair, rng)
    # The hair grew on the mean head: stretch it as this person's cranium is stretched.
    cranium = np.flatnonzero(head.mean[:, 1] < -25)[::16]
    source = np.column_stack([head.mean[cranium], np.ones(len(cranium))])
    stretch = np.linalg.lstsq(source, resting[cranium])[0]
    paths = body.hang(locks.paths @ stretch[:3] + stretch[3], pose)
    normals = (locks.normals @ pose.rotation.T).astype(np.float32)
    colors = locks.colors * lighting.diffuse(normals, 1.0, light)
    shine = lighting.hair_shine(paths, normals, light) * rng.random((len(paths), 1)) ** 2
    colors += shine[..., None] * (0.45 + locks.colors)
    opacity = np.interp(np.linspace(0, 1, paths.shape[1]), [0, 0.15, 0.7, 1], [0.3, 0.8, 0.7, 0.1])
    rgba = np.dstack([colors, np.broadcast_to(opacity, shine.shape)]).astype(np.float32)

    copies = np.argsort(-paths[..., 2].mean(axis=1)).repeat(_STRANDS_A_LOCK)
    spread = 1.5 * rng.standard_normal((len(paths), _STRANDS_A_LOCK, 1, 3), np.float32)
    strands = paths.astype(np.float32)[copies] + spread[copies[::_STRANDS_A_LOCK]].reshape(-1, 1, 3)
    return [_Lines(strands, rgba[copies], 0.8)]


def _glasses(marks: Array, portrait: Portrait) -> list[_Lines]:
    glasses = portrait.identity.glasses
    if glasses is None:
        return []
    paths = (frames(glasses, marks) @ portrait.pose.rotation.T).astype(np.float32)
    colors = np.full((*paths.shape[:2], 4), (*glasses.color, 1), np.float32)
    return [_Lines(paths, colors, glasses.thickness)]


def _draw(
    mesh: Part,
    texture: Array,
    lines: list[_Lines],
    portrait: Portrait,
    camera: Camera,
    size: tuple[int, int],
) -> Array:
    """The lit figure as RGBA, its colors multiplied by its coverage."""
    light = portrait.light
    normals = lighting.vertex_normals(mesh.vertices, mesh.triangles)
    casting = lines[-1].paths[::_STRANDS_A_LOCK] if lines else np.zeros((0, 2, 3), np.float32)
    lit = lighting.sunlit(mesh.vertices, normals, mesh.triangles, casting, light)
    # A photographer opens up for darker skin.
    gain = (0.8 / portrait.identity.skin[0]) ** 0.22
    shading = gain * mesh.tint * lighting.diffuse(normals, lit, light)
    sheen = mesh.gloss * lighting.highlight(normals, lit, light)
    values = np.column_stack([mesh.places, shading, sheen]).astype(np.float32)

    scale = np.float32(camera.scale * _OVERSAMPLING)
    shift = np.array([*camera.shift, 0], np.float32) * _OVERSAMPLING + (_OVERSAMPLING - 1) / 2
    shape = (size[1] * _OVERSAMPLING, size[0] * _OVERSAMPLING)
    depth, owner = np.full(shape, raster.FAR, np.float32), np.full(shape, -1, np.int32)
    canvas = np.zeros((*shape, 4), np.float32)
    seen = mesh.vertices * scale + shift
    raster.rasterize(depth, owner, seen, mesh.triangles)
    raster.shade(canvas, owner, seen, mesh.triangles, values, texture)
    for line in lines:
        width = max(float(line.width * scale), 1.0)
        raster.draw_strands(canvas, depth, line.paths * scale + shift, line.colors, width)
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
