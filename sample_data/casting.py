"""Random people, expressions, poses and lights.

`wildness` runs from 0 (a passport photo) to 1 (a snapshot with strong turns and harsh light).
Grimaces start above 0.4, and closed eyes above 0.5.
"""

import numpy as np
from numpy.random import Generator

from shapewright.engine.records import Array
from shapewright.engine.shape.head import Pose, build_head
from shapewright.sample_data.portrait import (
    Color,
    Expression,
    Framing,
    Glasses,
    Hair,
    Identity,
    Light,
    Portrait,
)

# Each palette runs from dark to light, and is sampled anywhere between its entries.
_SKIN = [(96, 66, 55), (134, 94, 74), (173, 128, 101), (204, 160, 132), (223, 180, 157),
         (235, 198, 182)]  # fmt: skip
_HAIR = [(32, 28, 29), (48, 37, 33), (76, 54, 41), (108, 74, 48), (158, 120, 78), (192, 164, 124)]
_IRIS = [(44, 28, 22), (70, 44, 28), (104, 72, 40), (100, 108, 70), (92, 118, 134), (112, 138, 166)]
_FRAMES = [(20, 20, 24), (36, 30, 30), (92, 52, 34), (130, 120, 110), (190, 170, 130)]
_GINGER, _GRAY = np.array([0.56, 0.33, 0.2]), np.array([0.72, 0.71, 0.7])
# What broad features add to the shape units; fine features take it away.
_BROAD = {
    "jaw width": 0.6,
    "chin width": 0.6,
    "chin length": 0.5,
    "nose width": 0.4,
    "brow ridge": 0.7,
    "brow height": -0.5,
    "brow arch": -0.4,
    "eye opening": -0.3,
    "lip fullness": -0.2,
}


def random_portrait(
    rng: Generator, wildness: float = 0.4, identity: Identity | None = None
) -> Portrait:
    """A new photo of this person, or of a new one."""
    pose = random_pose(rng, wildness)
    x, y = rng.uniform(-0.06, 0.06, 2) * wildness
    return Portrait(
        identity=identity or random_identity(rng, wildness),
        expression=random_expression(rng, wildness, pose),
        pose=pose,
        light=random_light(rng, wildness),
        framing=Framing(0.7 + rng.uniform(-0.12, 0.04) * wildness, (float(x), float(y))),
        scene=int(rng.integers(2**31)),
    )


def random_identity(rng: Generator, wildness: float = 0.4) -> Identity:
    """Tamer people are closer to the mean head; at wildness 1 they vary as real ones do."""
    tone, age, broad = rng.random(), rng.random() ** 1.7, bool(rng.random() < 0.5)
    names = build_head().shape_names
    lean = np.array([_BROAD.get(name, 0.0) for name in names]) * (1 if broad else -1)
    shape = (0.45 + 0.55 * wildness) * rng.normal(size=len(names)).clip(-2.3, 2.3) + 0.8 * lean
    skin = _between(_SKIN, tone**0.9) * (1 + rng.normal(0, [0.008, 0.01, 0.018]))
    makeup = 0.0 if broad or rng.random() < 0.35 else rng.random()
    lips = skin * (1 - rng.uniform(0.7, 1.15) * np.array([0.12, 0.28, 0.23])) + [0.015, 0, 0.015]
    lips += makeup**2 * 0.6 * (np.array([0.66, 0.2, 0.26]) * (0.6 + 0.4 * tone) - lips)
    fair = np.clip(2.2 * tone - 0.9, 0.15, 1)
    return Identity(
        shape=tuple(shape.tolist()),
        skin=_color(skin),
        iris=_color(_between(_IRIS, fair * rng.random())),
        lips=_color(lips),
        hair=_random_hair(rng, fair, age, broad),
        brow_thickness=rng.uniform(5.5, 9.5) if broad else rng.uniform(4, 7.5),
        brow_density=rng.uniform(0.5, 1),
        lid_fold=rng.uniform(1.0, 4.6),
        eye_shadow=rng.random(),
        beard=rng.random() if broad and rng.random() < 0.6 else 0.0,
        makeup=makeup,
        age=age,
        build=0.5 * rng.random() + 0.5 * broad,
        glasses=_random_glasses(rng) if rng.random() < 0.16 else None,
        seed=int(rng.integers(2**31)),
    )


def random_expression(
    rng: Generator, wildness: float = 0.4, pose: Pose | None = None
) -> Expression:
    """Given the head's pose, the eyes mostly look at the camera."""
    actions = _random_mouth(rng, wildness)
    brows = rng.normal(0, 0.45) * wildness
    closed = rng.random() < 0.05 * (2 * wildness - 1)
    actions |= {
        "brow raise" if brows > 0 else "brow lower": min(abs(brows), 1.0),
        "squint": 0.35 * actions.get("smile", 0) + 0.5 * wildness * rng.random() ** 3,
        "blink": rng.normal(0, 0.13) * wildness**2,
        "one-sided smile": rng.normal(0, 0.2) * wildness,
        "one-sided brow": rng.normal(0, 0.2) * wildness,
    }
    shut = 1 - 0.55 * actions["squint"]
    actions["blink"] = shut * rng.uniform(0.6, 1) if closed else min(actions["blink"], shut)
    pose = pose or Pose()
    gaze = rng.normal(0, [12, 5]) * wildness**2 - 0.75 * np.array([pose.yaw, pose.pitch])
    right, up = np.clip(gaze, [-28, -14], [28, 10]).tolist()
    return Expression(actions, (right, up))


def random_pose(rng: Generator, wildness: float = 0.4) -> Pose:
    """At wildness 1, up to 45° of yaw and 22° of pitch and roll."""
    limits = wildness * np.array([45, 22, 22])
    return Pose(*(limits * rng.triangular(-1, 0, 1, 3)).tolist())


def random_light(rng: Generator, wildness: float = 0.4) -> Light:
    warmth, tint = rng.normal(0, [0.09, 0.02]) * wildness
    return Light(
        azimuth=rng.uniform(-1, 1) * (20 + 60 * wildness),
        elevation=22 + rng.uniform(-35, 30) * wildness,
        softness=1 - rng.uniform(0.1, 0.4 + 0.6 * wildness),
        ambient=rng.uniform(0.36 - 0.26 * wildness, 0.42 + 0.2 * wildness),
        color=_color(np.array([1 + warmth, 1 + tint, 1 - warmth]) / (1 + abs(warmth))),
        exposure=float(np.exp(rng.uniform(-0.7, 0.35) * wildness**2)),
    )


def _random_mouth(rng: Generator, wildness: float) -> dict[str, float]:
    kind, strength = rng.random(), rng.uniform(0.3, 1)
    grimace = 0.4 * (wildness - 0.4) / 0.6
    if kind < 0.6 * grimace:
        return {
            "jaw drop": strength**2 * wildness,
            "upper lip raise": rng.uniform(0, 0.6),
            str(rng.choice(["smile", "pucker", "lip stretch"])): rng.uniform(0, 0.7),
        }
    if kind < grimace:
        return {str(rng.choice(["frown", "pucker", "lip stretch"])): strength * wildness}
    if kind > 1 - 0.3 * min(1, 4 * wildness):
        return {
            "smile": 0.45 + 0.6 * strength,
            "upper lip raise": strength * rng.uniform(0.6, 1),
            "lower lip drop": strength * rng.uniform(0.5, 0.9),
            "jaw drop": 0.22 * strength * rng.random(),
        }
    return {"smile": rng.uniform(0.3 - 0.4 * wildness, 0.75 - 0.25 * wildness)}


def _random_hair(rng: Generator, fair: float, age: float, broad: bool) -> Hair:
    color = _between(_HAIR, fair * rng.random() ** 0.8)
    if rng.random() < 0.1 * fair:
        color = _GINGER * rng.uniform(0.7, 1.1)
    color = color + (_GRAY - color) * np.clip(4 * (age - 0.74), 0, 1)
    curl = rng.uniform(0.7, 1) if rng.random() > fair + 0.35 else 0.6 * rng.random() ** 2
    if rng.random() < (0.92 if broad else 0.2):
        length = 0.0 if broad and rng.random() < 0.1 else rng.uniform(20, 75)
    else:
        length = rng.uniform(190, 340)
    return Hair(
        color=_color(color),
        length=length,
        volume=min(rng.uniform(8, 15) + 16 * curl**2, 0.35 * length),
        curl=curl,
        parting=rng.uniform(-35, 35),
        sweep=rng.uniform(-1, 1),
        hairline=rng.uniform(64, 76) + 16 * broad * age * rng.random(),
    )


def _random_glasses(rng: Generator) -> Glasses:
    return Glasses(
        color=_color(_between(_FRAMES, rng.random() ** 1.5)),
        lens=(rng.uniform(23, 26), rng.uniform(14, 21)),
        squareness=rng.uniform(2, 4),
        thickness=rng.uniform(1.2, 3.6),
    )


def _between(palette: list[tuple[int, int, int]], share: float) -> Array:
    stops = np.linspace(0, 1, len(palette))
    return np.array([np.interp(share, stops, channel) for channel in np.transpose(palette)]) / 255


def _color(rgb: Array) -> Color:
    red, green, blue = np.clip(rgb, 0, 1).tolist()
    return red, green, blue
