"""`train`, `fit` and `evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.terminal import list_problems, progress_bar

_FORMAT_BY_SUFFIX = {".csv": "csv", ".tps": "tps", ".xml": "dlib", ".json": "coco"}


def train(
    source: options.Source,
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The .npz file to write.")],
    method: Annotated[str, Option(metavar="M", help="The fitting method.")] = "cascade",
    preset: Annotated[str, Option(metavar="P", help="The method's preset.")] = "default",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same model.")] = 0,
    images: options.Images = None,
    labels: options.LabelsTable = None,
) -> None:
    """Train a model on the labelled images outside the test split."""
    from shapewright.workbench.commands.reading import read_labelled
    from shapewright.workbench.tasks.training import check_model_path, train_with_test
    from shapewright.workbench.tasks.wording import counted, error_unit

    check_model_path(out)
    samples = read_labelled(source, images, labels)
    with progress_bar() as progress:
        outcome = train_with_test(samples, progress, method, preset, seed)
    outcome.model.save(out)
    list_problems("Skipped", outcome.problems)
    summary = outcome.model.summary
    print(f"Trained on {counted(summary.n_samples, 'object')}, and wrote {out}.")
    if summary.held_out_error is not None:
        print(f"Held-out error, split by {summary.held_out_by}: {summary.held_out_error:.2f}")
    if outcome.test_error is not None:
        print(f"Error on the test split ({outcome.n_test:,}): {outcome.test_error:.2f}")
    print(f"Errors are in percent of {error_unit(outcome.model.scheme)}.")


def fit(
    model: options.ModelFile,
    images: Annotated[list[Path], Argument(metavar="IMAGES", help="Images, or their folders.")],
    out: Annotated[Path, Option("-o", "--out", metavar="OUT", help=options.OUT_HELP)],
    format: Annotated[
        str | None,
        Option(metavar="F", help=f"{options.FORMAT_NAMES}. Default: by OUT's suffix, or pts."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the landmarks of every object in some images."""
    from shapewright.engine.errors import ShapewrightError
    from shapewright.engine.formats.registry import format_named
    from shapewright.engine.training import load_model
    from shapewright.workbench.tasks.exporting import Selection, write_landmarks
    from shapewright.workbench.tasks.fitting import fit_images
    from shapewright.workbench.tasks.sources import image_files

    format = format or _FORMAT_BY_SUFFIX.get(out.suffix.lower(), "pts")
    format_named(format)
    loaded, names = load_model(model), image_files(images)
    if not names:
        raise ShapewrightError(f"{images[0]} holds no images. Name image files or their folder.")
    with progress_bar() as progress:
        fitted = fit_images(loaded, names, progress)
    list_problems("Not fitted", fitted.problems)
    if not fitted.samples:
        raise ShapewrightError(f"No image could be fitted, so {out} was not written.")
    selection = Selection((), fitted.samples, ())
    list_problems("Left out", write_landmarks(selection, out, format, overwrite=overwrite))
    print(f"Wrote {selection} to {out}.")


def evaluate(
    model: options.ModelFile,
    source: options.Source,
    as_json: Annotated[bool, Option("--json", help="Print every figure, as JSON.")] = False,
    images: options.Images = None,
    labels: options.LabelsTable = None,
) -> None:
    """Measure a model's error against labelled images."""
    from shapewright.engine.training import load_model
    from shapewright.workbench.commands.reading import read_labelled
    from shapewright.workbench.tasks.fitting import measure

    loaded, samples = load_model(model), read_labelled(source, images, labels)
    with progress_bar() as progress:
        report = measure(loaded, samples, progress)
    list_problems("Skipped", report["problems"])
    print(json.dumps(report, indent=2) if as_json else _as_table(report))


def _as_table(report: dict[str, Any]) -> str:
    lines = [f"{'':6}{'objects':>9}{'failed':>8}{'mean error':>12}{'median':>8}"]
    lines += [
        f"{name:6}{row['count']:9}{row['failed']:8}"
        f"{row['mean_error']:12.2f}{row['median_error']:8.2f}"
        for name, row in {"all": report, **report["splits"]}.items()
    ]
    return "\n".join([*lines, f"Errors are in {report['unit']}."])
