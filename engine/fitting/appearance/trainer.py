"""Training the `template` and `aam` methods level by level, with a sibling for each fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shapewright.engine.color import DEFAULT_REACH
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.appearance.averaging import TextureSource
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.fitting.appearance.pictures import Picture, plain_picture, varied_picture
from shapewright.engine.fitting.appearance.regression import Examples, learn_level
from shapewright.engine.fitting.appearance.shapes import learn_shape_space, random_bends
from shapewright.engine.fitting.fitter import Method
from shapewright.engine.fitting.training_set import TrainingSet
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array, Points, Progress, part_of
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import to_complex, to_points
from shapewright.engine.shape.warp import Warp, build_warp

# How far starts are off: log scale, radians, and object sizes.
_START_SCALE, _START_TURN, _START_SHIFT = 0.13, 0.15, 0.085
_STARTS_EACH = 6
_SHARE_LEFT_BEHIND = 0.08
_SHARE_BORROWED = 0.7
# An example is lost at this many times the median error.
_LOST = 2.0
_MOST_AVERAGED = 600
_MOST_TEXTURE_MODES = 12
_IMAGES_FOR_EACH_MODE = 3
# For a handful of images and for a thousand: the strength of smooth deformations, and the ridge.
_BENDING, _PENALTY = (0.8, 0.3), (2e-3, 3e-4)


@dataclass(frozen=True)
class Preset:
    levels: tuple[tuple[int, float], ...]
    """Each level's number of pixels, and its margin as a share of the object's longer side."""
    pictures: tuple[int, int]
    """For a handful of images, and for a thousand."""
    statistical: bool = False


_TEMPLATE_LEVELS = ((150, 0.2), (250, 0.15), (350, 0.1), (500, 0.08), (800, 0.06))
_AAM_LEVELS = ((100, 0.2), (160, 0.15), (260, 0.1), (420, 0.08))
_TEMPLATE = {
    "default": Preset(_TEMPLATE_LEVELS, (400, 1600)),
    "accurate": Preset((*_TEMPLATE_LEVELS, (1400, 0.06)), (1600, 4000)),
}
_AAM = {
    "default": Preset(_AAM_LEVELS, (400, 1600), statistical=True),
    "accurate": Preset((*_AAM_LEVELS, (600, 0.06)), (1600, 4000), statistical=True),
}


def train_fitters(
    presets: dict[str, Preset],
    data: TrainingSet,
    preset_name: str,
    rng: np.random.Generator,
    progress: Progress,
    *,
    color_transfer: str | None = "i1i2i3",
    gray: bool = False,
    warp: str = "affine",
    local: bool = False,
    reach: float | None = None,
    distance: str | None = None,
    template_sample: int | None = None,
) -> list[TextureFitter]:
    """The fitter of all the data, then one without each fold.

    A `reach` or a `distance` makes the transfer `local`. The template is the mean texture,
    or that of the sample at position `template_sample`.
    """
    preset, reference = presets[preset_name], data.placement.reference
    local = local or reach is not None or distance is not None
    reach = DEFAULT_REACH if reach is None else reach
    coloring = Coloring(color_transfer, gray, local, reach, distance or Coloring.distance)
    warps = [_warp_of(reference, pixels, warp, margin) for pixels, margin in preset.levels]
    chosen = _chosen_picture(data, template_sample)
    flips = (False, True) if data.scheme.mirror else (False,)
    plain = [plain_picture(data, index, flip) for flip in flips for index in range(len(data.crops))]
    plenty = float(np.clip(np.log10(len(data.crops) / 10) / 2, 0, 1))
    bending = float(np.interp(plenty, (0, 1), _BENDING))
    space = learn_shape_space(reference, to_points(np.array([p.truth for p in plain])), bending)
    progress(0, "Varying the images")
    count = int(np.interp(plenty, (0, 1), preset.pictures))
    penalty = float(np.exp(np.interp(plenty, (0, 1), np.log(_PENALTY))))
    examples = _draw_examples(data, plain, count, bending, penalty, rng)
    shapes = _random_starts(examples, to_complex(reference), rng)
    n_modes = min(len(data.crops) // _IMAGES_FOR_EACH_MODE, _MOST_TEXTURE_MODES)
    averaged = plain[:: -(-len(plain) // _MOST_AVERAGED)]
    source = TextureSource(averaged, chosen, coloring, n_modes if preset.statistical else 0)
    done = np.cumsum([100, *(pixels for pixels, _ in preset.levels)])
    trained = []
    for index, each in enumerate(warps):
        share = part_of(progress, done[index] / done[-1], done[index + 1] / done[-1])
        levels, moved = learn_level(source.model(each), space, examples, shapes, share)
        trained.append(levels)
        shapes = _next_starts(examples, space.mean, shapes, moved, rng)
    portrait = source.portrait(reference, trained[-1][0].texture)
    return [TextureFitter(space, levels, portrait) for levels in zip(*trained, strict=True)]


def _method(presets: dict[str, Preset]) -> Method:
    return Method(partial(train_fitters, presets), lambda preset: 72, needs_color=True)


TEMPLATE, AAM = _method(_TEMPLATE), _method(_AAM)


def _warp_of(reference: Points, pixels: int, kind: str, margin: float) -> Warp:
    """A warp of about so many pixels, however slender the object."""
    filled = build_warp(reference, 32, kind, margin).mask.mean()
    return build_warp(reference, round(np.sqrt(pixels / filled)), kind, margin)


def _chosen_picture(data: TrainingSet, position: int | None) -> Picture | None:
    if position is None:
        return None
    if position not in data.positions:
        raise ShapewrightError(
            f"Sample {position!r} cannot be the template. Give the position, counted from 0, of a "
            "training sample that has its image and its landmarks."
        )
    return plain_picture(data, data.positions.index(position))


def _draw_examples(
    data: TrainingSet,
    plain: list[Picture],
    count: int,
    bending: float,
    penalty: float,
    rng: np.random.Generator,
) -> Examples:
    count = max(count, len(data.crops))
    sources = [plain[index % len(plain)] for index in range(count)]
    jobs = zip(sources, rng.spawn(count), strict=True)
    pictures = list(in_threads(lambda job: varied_picture(data, *job), jobs))
    truth = np.repeat([picture.truth for picture in pictures], _STARTS_EACH, axis=0)
    folds = np.repeat([picture.fold for picture in pictures], _STARTS_EACH)
    reference = data.placement.reference
    bends = bending * random_bends(reference, len(truth), rng)
    return Examples(pictures, truth, pose(to_complex(reference), truth)[0] * bends, folds, penalty)


def _random_starts(examples: Examples, mean: Array, rng: np.random.Generator) -> Array:
    a, b = pose(mean, examples.truth)
    scale, turn, x, y = rng.normal(size=(4, len(a), 1))
    posed = mean * np.exp(scale * _START_SCALE + 1j * turn * _START_TURN)
    return b + a * (posed + _START_SHIFT * (x + 1j * y)) - examples.bends


def _next_starts(
    examples: Examples, mean: Array, before: Array, after: Array, rng: np.random.Generator
) -> Array:
    """What the level leaves, plus part of another example's error. Some stay where they were.

    Lost examples are brought back within reach, or least squares would heed little else.
    """
    a, _ = pose(mean, examples.truth)
    errors = (after - examples.truth) / a
    lengths = np.linalg.norm(errors, axis=1, keepdims=True) + 1e-12
    errors *= np.minimum(_LOST * np.median(lengths) / lengths, 1)
    errors += _SHARE_BORROWED * rng.permutation(errors) * rng.uniform(-1, 1, a.shape)
    behind = rng.random(a.shape) < _SHARE_LEFT_BEHIND
    return np.where(behind, before, examples.truth + a * errors)
