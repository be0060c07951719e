"""`train` and `evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.terminal import list_problems, progress_bar

_TEXTURE = "Options of template and aam"


def _texture(metavar: str | None, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=_TEXTURE)


def train(
    source: options.Source,
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The .npz file to write.")],
    method: Annotated[
        str, Option(metavar="M", help="cascade, template, aam or objective.")
    ] = "cascade",
    preset: Annotated[str, Option(metavar="P", help="default or accurate.")] = "default",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same model.")] = 0,
    images: options.Images = None,
    labels: options.LabelsTable = None,
    color_transfer: Annotated[
        str | None, _texture("SPACE", "i1i2i3 (default), lalphabeta, rgb, cielab, ycrcb or none.")
    ] = None,
    gray: Annotated[bool, _texture(None, "Fit in gray.", "--gray")] = False,
    warp: Annotated[str | None, _texture("KIND", "affine (default) or spline.")] = None,
    local: Annotated[bool, _texture(None, "Transfer only typical colors.", "--local")] = False,
    reach: Annotated[
        float | None, _texture("R", "Of local transfer, in deviations. Default: 4.")
    ] = None,
    distance: Annotated[
        str | None, _texture("D", "Of local transfer: euclidean (default) or mahalanobis.")
    ] = None,
    template_image: Annotated[
        str | None, _texture("NAME", "Use this image's texture, not the mean.")
    ] = None,
) -> None:
    """Train a model on the labelled images outside the test split."""
    from shapewright.workbench.commands.reading import read_labelled
    from shapewright.workbench.tasks.training import check_model_path, train_with_test
    from shapewright.workbench.tasks.wording import counted, error_unit

    check_model_path(out)
    given = _given(
        color_transfer=color_transfer,
        gray=gray,
        warp=warp,
        local=local,
        reach=reach,
        distance=distance,
    )
    samples = read_labelled(source, images, labels)
    with progress_bar() as progress:
        outcome = train_with_test(samples, progress, method, preset, seed, template_image, **given)
    outcome.model.save(out)
    list_problems("Skipped", outcome.problems)
    summary = outcome.model.summary
    print(f"Trained on {counted(summary.n_samples, 'object')}, and wrote {out}.")
    if summary.held_out_error is not None:
        print(f"Held-out error, split by {summary.held_out_by}: {summary.held_out_error:.2f}")
    if outcome.test_error is not None:
        print(f"Error on the test split ({outcome.n_test:,}): {outcome.test_error:.2f}")
    print(f"Errors are in percent of {error_unit(outcome.model.scheme)}.")


def _given(**values: Any) -> dict[str, Any]:
    """The options that were typed, as the engine spells them."""
    typed = {
        name: value.lower() if isinstance(value, str) else value
        for name, value in values.items()
        if value is not None and value is not False
    }
    return typed | ({"color_transfer": None} if typed.get("color_transfer") == "none" else {})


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
    from shapewright.workbench.tasks.measuring import measure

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
