"""Training a model of any method, validating it on the way, and loading it again."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.calibration import Calibration, calibrate
from shapewright.engine.fitting.clutter import clutter
from shapewright.engine.fitting.fitter import Fitter, Method, Trace
from shapewright.engine.fitting.methods import METHODS, STORED_KINDS
from shapewright.engine.fitting.model import Model, Summary, Training
from shapewright.engine.fitting.training_set import MIN_IMAGES, Crop, TrainingSet, prepare
from shapewright.engine.formats.model_file import read_model_file
from shapewright.engine.images import read_image
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import (
    Box,
    Fit,
    Progress,
    Sample,
    no_progress,
    part_of,
)
from shapewright.engine.shape.procrustes import align, bounding_box

__all__ = ["METHODS", "MIN_IMAGES", "PRESETS", "load_model", "train", "train_and_validate"]

PRESETS = ("default", "accurate")
# Small sets are fitted from several boxes each, so that calibration has enough errors to go by.
_CALIBRATION_FITS = 60
_DECOYS = 40


def train(
    data: Sequence[Sample],
    method: str = "cascade",
    preset: str = "default",
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> Model:
    """Train a model on labelled samples. The same samples and seed give the same model."""
    return train_and_validate(data, method, preset, seed, progress, **options).model


def train_and_validate(
    samples: Sequence[Sample],
    method: str = "cascade",
    preset: str = "default",
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> Training:
    """Train a model, and fit each sample with a sibling model that never saw its person or image.

    Those fits give the model its held-out error, and calibrate its uncertainty.
    """
    chosen = _checked_method(method, preset, seed, options)
    rng = np.random.default_rng(seed)
    # Our own threads fill the cores, and a threaded BLAS would round differently on each machine.
    with threadpool_limits(1, "blas"):
        data = prepare(
            samples, chosen.crop_size(preset), chosen.needs_color, part_of(progress, 0, 0.12)
        )
        fitter, *siblings = chosen.train(
            data, preset, rng, part_of(progress, 0.12, 0.95), **options
        )
        progress(0.95, "Measuring the held-out error")
        calibration = _calibrate(data, siblings, rng)
        by = "person" if data.by_person else "image"
        summary = Summary(method, preset, seed, len(data.crops), None, by, options)
        model = Model(data.scheme, data.shape_model, summary, data.placement, calibration, fitter)
        held_out = _held_out_fits(model, data, siblings, rng)
    errors = [
        point_errors(fit.points, samples[i].points, data.scheme) for i, fit in held_out.items()
    ]
    summary = replace(summary, held_out_error=float(np.nanmean(errors, axis=1).mean()))
    progress(1.0, "Done")
    held_out |= _fits_to_set_aside(model, [(i, samples[i]) for i in data.set_aside])
    problems = tuple(data.set_aside.values())
    return Training(replace(model, summary=summary), dict(sorted(held_out.items())), problems)


def load_model(path: str | Path) -> Model:
    model = read_model_file(Path(path), STORED_KINDS)
    if not isinstance(model, Model):
        raise ShapewrightError(f"{path} is damaged: it holds no model. Copy or export it again.")
    return model


def _checked_method(method: str, preset: str, seed: int, options: dict[str, Any]) -> Method:
    for kind, name, known in (("method", method, METHODS), ("preset", preset, PRESETS)):
        if name not in known:
            raise ShapewrightError(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")
    if seed < 0:
        raise ShapewrightError(f"The seed is {seed}. Choose a whole number from 0 up.")
    parameters = inspect.signature(METHODS[method].train).parameters.values()
    allowed = [
        parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY
    ]
    for name in options.keys() - allowed:
        raise ShapewrightError(
            f"The method {method} has no option {name!r}. It takes {', '.join(allowed) or 'none'}."
        )
    return METHODS[method]


def _loose_box(crop: Crop, data: TrainingSet, rng: np.random.Generator) -> Box:
    """A box around the object that is about as far off as a detector's."""
    left, top, side, _ = data.placement.box_of(crop.points)
    x, y = np.array([left, top]) + side * rng.normal(0.5, 0.03, 2)
    side *= np.exp(rng.normal(0, 0.06))
    return x - side / 2, y - side / 2, side, side


def _calibrate(
    data: TrainingSet, siblings: Sequence[Fitter], rng: np.random.Generator
) -> Calibration:
    count, reference = len(data.crops), data.placement.reference
    order = [index % count for index in range(max(count, _CALIBRATION_FITS))]

    def from_nearby(job: tuple[int, np.random.Generator]) -> Trace:
        crop, shift = data.crops[job[0]], job[1].normal(0, 0.1, 2)
        start = align(reference, crop.points) + shift * np.sqrt(crop.points.var(axis=0).sum())
        return siblings[data.folds[job[0]]].refine(crop.image, start)

    def on_clutter(index: int, own: np.random.Generator) -> Trace:
        crop = data.crops[index % count]
        image = clutter(own, crop.image.shape).clip(0, 255).astype(np.uint8)
        return siblings[index % len(siblings)].refine(image, align(reference, crop.points))

    traces = list(in_threads(from_nearby, zip(order, rng.spawn(len(order)), strict=True)))
    decoys = [on_clutter(index, own) for index, own in enumerate(rng.spawn(_DECOYS))]
    truths = np.array([np.where(crop.present[:, None], crop.points, np.nan) for crop in data.crops])
    return calibrate(reference, data.scheme, truths[order], traces, decoys, count)


def _held_out_fits(
    model: Model, data: TrainingSet, siblings: Sequence[Fitter], rng: np.random.Generator
) -> dict[int, Fit]:
    placement = replace(data.placement, either_hand=False)
    models = [replace(model, fitter=sibling, placement=placement) for sibling in siblings]
    fits = {}
    for position, crop, fold in zip(data.positions, data.crops, data.folds, strict=True):
        fit = models[fold].fit(crop.image, _loose_box(crop, data, rng))
        stages = crop.to_photo(fit.stages)
        fits[position] = Fit(stages[-1], fit.uncertainty / crop.scale, fit.ok, fit.score, stages)
    return fits


def _fits_to_set_aside(model: Model, samples: list[tuple[int, Sample]]) -> dict[int, Fit]:
    """The model never saw these either, and a review of the labels needs their fits most."""
    fits = {}
    for position, sample in samples:
        if sample.path and np.isfinite(sample.points).any():
            with suppress(ShapewrightError):
                fits[position] = model.fit(read_image(sample.path), bounding_box(sample.points))
    return fits
