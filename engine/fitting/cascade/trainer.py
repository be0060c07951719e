"""Training the cascade stage by stage, together with one sibling for each held-out fold."""

from dataclasses import dataclass, replace

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.cascade.examples import (
    Examples,
    complex_normal,
    draw_examples,
    draw_pictures,
)
from shapewright.engine.fitting.cascade.lesson import Effort, learn_stage
from shapewright.engine.fitting.cascade.network import BATCH
from shapewright.engine.fitting.cascade.stage import Cascade
from shapewright.engine.fitting.fitter import Method
from shapewright.engine.fitting.training_set import TrainingSet
from shapewright.engine.records import Array, Progress, part_of
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import to_complex

EVERY_POINT = 1_000_000
# How far starts are off: log scale, radians, and object sizes.
_START_SCALE, _START_TURN, _START_SHIFT = 0.18, 0.22, 0.1
_SHARE_LEFT_BEHIND = 0.1
_JITTER = 0.35
_MIXING_PENALTY = 0.11
_MOST_PICTURES = 4000
# Many images vary enough by themselves, so their warps are weaker by up to this share.
_WARP_RELIEF = 0.7


@dataclass(frozen=True)
class Preset:
    patch_widths: tuple[float, ...]
    """For each stage, in object sizes."""
    anchors: tuple[int, ...]
    """The most points that each stage reads."""
    effort: Effort
    crop_size: int
    examples: tuple[int, int]
    """For a handful of images, and for a thousand."""


PRESETS = {
    "default": Preset(
        patch_widths=(1, 0.75, 0.55, 0.4, 0.3, 0.24, 0.2, 0.17, 0.14),
        anchors=(16, 16, 16, 32, 32, 48, 48, 80, EVERY_POINT),
        effort=Effort(cells=4, units=16, passes=3, sibling_passes=1.5),
        crop_size=128,
        examples=(5000, 16000),
    ),
    "accurate": Preset(
        patch_widths=(1.1, 0.85, 0.65, 0.5, 0.4, 0.33, 0.28, 0.24, 0.21, 0.18, 0.16, 0.14),
        anchors=(32, 32, 48, 80, 80, 80, 80, 80, 80, 160, 160, EVERY_POINT),
        effort=Effort(cells=6, units=32, passes=3, sibling_passes=0.7),
        crop_size=192,
        examples=(8000, 28000),
    ),
}


def train_cascades(
    data: TrainingSet,
    preset_name: str,
    rng: np.random.Generator,
    progress: Progress,
    *,
    effort: float = 1,
) -> list[Cascade]:
    """The cascade of all the data, then one without each fold. `effort` scales the examples."""
    if not 0.1 <= effort <= 10:
        raise ShapewrightError(f"The effort is {effort}. Choose a number from 0.1 to 10.")
    preset, n_crops = PRESETS[preset_name], len(data.crops)
    plenty = float(np.clip(np.log10(n_crops / 10) / 2, 0, 1))
    count = max(int(effort * np.interp(plenty, (0, 1), preset.examples)), 2 * n_crops)
    count += -count % BATCH
    progress(0, "Varying the images")
    pictures = draw_pictures(data, min(count // 10, _MOST_PICTURES), rng)
    examples = draw_examples(data, pictures, count, 1 - _WARP_RELIEF * plenty, rng)
    reference = to_complex(data.placement.reference).astype(np.complex64)
    shapes = _random_starts(examples.truth, reference, rng)
    anchors = [_spread_out(reference, most) for most in preset.anchors]
    done = np.cumsum([len(reference), *map(len, anchors)])
    # The mixing can memorize the training shapes when they are few and have many points.
    penalty = np.clip(_MIXING_PENALTY * np.sqrt(len(reference) / n_crops), 0.03, 0.5)
    care = replace(preset.effort, mixing_penalty=float(penalty))
    trained = []
    for index, width in enumerate(preset.patch_widths):
        share = part_of(progress, done[index] / done[-1], done[index + 1] / done[-1])
        stages, moved = learn_stage(
            examples, reference, shapes, width, anchors[index], care, rng, share
        )
        trained.append(stages)
        shapes = _next_starts(examples, shapes, moved, rng)
    return [Cascade(data.placement.reference, stages) for stages in zip(*trained, strict=True)]


CASCADE = Method(train_cascades, lambda preset: PRESETS[preset].crop_size, needs_color=False)


def _spread_out(reference: Array, most: int) -> Array:
    """Up to `most` points, each as far as possible from those before it."""
    if most >= len(reference):
        return np.arange(len(reference))
    chosen = [int(np.abs(reference).argmin())]
    distance = np.abs(reference - reference[chosen[0]])
    while len(chosen) < most:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.abs(reference - reference[chosen[-1]]))
    return np.unique(chosen)


def _random_starts(truth: Array, reference: Array, rng: np.random.Generator) -> Array:
    a, b = pose(reference, truth)
    off = complex_normal(rng, len(truth), 1)
    posed = reference * np.exp(off.real * _START_SCALE + 1j * off.imag * _START_TURN)
    return b + a * (posed + _START_SHIFT * complex_normal(rng, len(truth), 1))


def _next_starts(
    examples: Examples, before: Array, after: Array, rng: np.random.Generator
) -> Array:
    """Errors like those of new photos, which are larger than a stage leaves on its own examples.

    Each example takes on part of another's error, some keep the stage before's, and all jitter.
    """
    real = np.flatnonzero(~examples.decoy)
    count, truth = len(real), examples.truth[real]
    error = after[real] - truth
    angle = 2.4 * rng.random((count, 1), np.float32) ** 2
    mixed = error * np.cos(angle) + rng.permutation(error) * np.sin(angle) * rng.choice(
        [-1, 1], (count, 1)
    )
    behind = rng.random((count, 1)) < _SHARE_LEFT_BEHIND
    mixed = np.where(behind, rng.permutation(before[real] - truth), mixed)
    starts = after.copy()
    starts[real] = truth + mixed
    return starts + complex_normal(rng, *starts.shape) * (_JITTER * float(np.abs(error).mean()))
