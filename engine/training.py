"""Training a model of any method, validating it on the way, and loading it again."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.fitter import Method
from shapewright.engine.fitting.methods import METHODS, STORED_KINDS
from shapewright.engine.fitting.model import Model, Summary, Training
from shapewright.engine.fitting.training_set import MIN_IMAGES, prepare
from shapewright.engine.fitting.validation import calibrations, fits_to_set_aside, held_out_fits
from shapewright.engine.formats.model_file import read_model_file
from shapewright.engine.records import (
    Progress,
    Sample,
    no_progress,
    part_of,
)

__all__ = ["METHODS", "MIN_IMAGES", "PRESETS", "load_model", "train", "train_and_validate"]

PRESETS = ("default", "accurate")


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
        by = "person" if data.by_person else "image"
        summary = Summary(method, preset, seed, len(data.crops), None, by, options)
        calibration, of_siblings = calibrations(data, fitter, siblings, rng)
        model = Model(data.scheme, data.shape_model, summary, data.placement, calibration, fitter)
        held_out = held_out_fits(replace(model, calibration=of_siblings), data, siblings, rng)
    errors = [
        point_errors(fit.points, samples[i].points, data.scheme) for i, fit in held_out.items()
    ]
    summary = replace(summary, held_out_error=float(np.nanmean(errors, axis=1).mean()))
    progress(1.0, "Done")
    held_out |= fits_to_set_aside(model, [(i, samples[i]) for i in data.set_aside])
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
