"""A short rendered clip with exact landmarks: a person who talks and turns as the light changes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.engine.parallel import in_threads
from shapewright.engine.shape.head import Pose
from shapewright.sample_data.casting import random_identity
from shapewright.sample_data.portrait import Expression, Framing, Light, Portrait
from shapewright.sample_data.renderer import Rendering, render

CLIP_RATE = 20
CLIP_FRAMES = 60
_SIZE = (400, 300)


def render_clip(
    frames: int = CLIP_FRAMES, seed: int = 3, turn: float = 80.0
) -> Iterator[Rendering]:
    """The head turns aside once, by `turn` degrees. More frames show the same scene more finely."""
    person = Portrait(random_identity(np.random.default_rng(seed)), scene=seed)
    moments = np.arange(frames) / frames
    return in_threads(lambda moment: render(_at(person, moment, turn), _SIZE), moments.tolist())


def _at(person: Portrait, moment: float, turn: float) -> Portrait:
    def wave(times: float, phase: float = 0.0) -> float:
        return float(np.sin(2 * np.pi * (times * moment + phase)))

    dusk = (1 - wave(1, 0.25)) / 2
    actions = {
        "jaw drop": 0.35 * max(wave(4), 0) * (moment < 0.5),
        "smile": 0.8 * max(wave(1, 0.5), 0),
        "brow raise": 0.5 * max(wave(2, 0.1), 0),
    }
    return replace(
        person,
        expression=Expression(actions),
        pose=Pose(
            turn * max(wave(1, 0.5), 0) ** 2 - 20 * max(wave(1), 0), 7 * wave(2), 8 * wave(1, 0.3)
        ),
        light=Light(
            azimuth=-30 + 70 * dusk,
            color=(1.0, 1 - 0.17 * dusk, 1 - 0.4 * dusk),
            exposure=1 - 0.45 * dusk,
        ),
        framing=Framing(0.64 + 0.06 * wave(1, 0.1), (0.16 * wave(1, 0.05), 0.03 * wave(2))),
    )
