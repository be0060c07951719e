"""Trying a new model's siblings on the samples that each of them never saw."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.calibration import Calibration, calibrate
from shapewright.engine.fitting.clutter import clutter
from shapewright.engine.fitting.fitter import Fitter, Trace
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.training_set import TrainingSet
from shapewright.engine.images import read_image
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Fit, Sample
from shapewright.engine.shape.procrustes import align, bounding_box

# Small sets are fitted from several starts each, so that calibration has enough errors to go by.
_CALIBRATION_FITS = 60
_PROBES = 32


def calibrations(
    data: TrainingSet, fitter: Fitter, siblings: Sequence[Fitter], rng: np.random.Generator
) -> tuple[Calibration, Calibration]:
    """The calibration of the model itself, and that of its siblings."""
    count, reference = len(data.crops), data.placement.reference
    order = [index % count for index in range(max(count, _CALIBRATION_FITS))]
    starts = [align(reference, crop.points) for crop in data.crops]

    def from_nearby(job: tuple[int, np.random.Generator]) -> Trace:
        index, own = job
        shift = own.normal(0, 0.1, 2) * np.sqrt(starts[index].var(axis=0).sum())
        return siblings[data.folds[index]].refine(data.crops[index].image, starts[index] + shift)

    def probe(job: tuple[int, np.random.Generator]) -> list[list[float]]:
        """The model's and a sibling's match on clutter, and on an image that both have seen."""
        index, own = job
        image, sibling = data.crops[index].image, siblings[data.folds[index] - 1]
        nothing = clutter(own, image.shape).clip(0, 255).astype(np.uint8)
        return [
            [each.refine(picture, starts[index]).match for each in (fitter, sibling)]
            for picture in (nothing, image)
        ]

    traces = list(in_threads(from_nearby, zip(order, rng.spawn(len(order)), strict=True)))
    probed = [number * count // _PROBES for number in range(_PROBES)]
    probes = in_threads(probe, zip(probed, rng.spawn(_PROBES), strict=True))
    chance, seen = np.median(list(probes), axis=0).tolist()
    truths = np.array([np.where(crop.present[:, None], crop.points, np.nan) for crop in data.crops])
    of_siblings = calibrate(reference, data.scheme, truths[order], traces, chance[1], count)
    # The model trained for longer than its siblings, so it is surer of everything by this factor.
    surer = np.clip((seen[0] - chance[0]) / max(seen[1] - chance[1], 1e-9), 0.5, 2)
    usual = chance[0] + surer * (of_siblings.usual_match - of_siblings.chance_match)
    return replace(of_siblings, usual_match=float(usual), chance_match=chance[0]), of_siblings


def held_out_fits(
    model: Model, data: TrainingSet, siblings: Sequence[Fitter], rng: np.random.Generator
) -> dict[int, Fit]:
    """Each sample fitted from a box that is about as far off as a detector's."""
    placement = replace(data.placement, either_hand=False)
    models = [replace(model, fitter=sibling, placement=placement) for sibling in siblings]
    fits = {}
    for position, crop, fold in zip(data.positions, data.crops, data.folds, strict=True):
        left, top, side, _ = placement.box_of(crop.points)
        x, y = np.array([left, top]) + side * rng.normal(0.5, 0.03, 2)
        side *= np.exp(rng.normal(0, 0.06))
        fit = models[fold].fit(crop.image, (x - side / 2, y - side / 2, side, side))
        stages = crop.to_photo(fit.stages)
        fits[position] = Fit(stages[-1], fit.uncertainty / crop.scale, fit.ok, fit.score, stages)
    return fits


def fits_to_set_aside(model: Model, samples: list[tuple[int, Sample]]) -> dict[int, Fit]:
    """The model never saw these either, and a review of the labels needs their fits most."""
    fits = {}
    for position, sample in samples:
        if sample.path and np.isfinite(sample.points).any():
            with suppress(ShapewrightError):
                fits[position] = model.fit(read_image(sample.path), bounding_box(sample.points))
    return fits
