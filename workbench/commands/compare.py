"""`compare-color`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.options import Scheduler
from shapewright.workbench.commands.terminal import list_problems, progress_bar, say

_VARIANTS_HELP = (
    "Any of gray, rgb, i1i2i3, lalphabeta, i1i2i3-off, i1i2i3-local, lalphabeta-local, "
    "gray-adapted, rgb-adapted, cielab and ycrcb, with commas between."
)


def compare_color(
    source: options.Source,
    variants: Annotated[
        str, Option(metavar="LIST", help=_VARIANTS_HELP)
    ] = "gray,rgb,i1i2i3,lalphabeta",
    warps: Annotated[str, Option(metavar="LIST", help="affine, spline or both.")] = "affine",
    illuminants: Annotated[
        str, Option(metavar="LIST", help="Two or more to cast colors with, or none.")
    ] = "horizon,incandescent,fluorescent,daylight",
    method: Annotated[str, Option(metavar="M", help="template or aam.")] = "template",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same table.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print every figure, as JSON.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write a CSV table.")] = None,
    latex: Annotated[Path | None, Option(metavar="FILE", help="Also write LaTeX tables.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace tables that exist.")] = False,
    images: options.Images = None,
    labels: options.LabelsTable = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare fits with and without color adaptation, as taken and under color casts."""
    from shapewright.engine.comparison import compare_colors
    from shapewright.engine.comparison.plan import Plan
    from shapewright.engine.files import atomic_write
    from shapewright.workbench.commands.outputs import check_outputs
    from shapewright.workbench.commands.reading import read_labelled
    from shapewright.workbench.tasks import comparison_tables as tables
    from shapewright.workbench.tasks.executor import open_executor

    plan = Plan(_names(variants), _names(warps), _names(illuminants), method.lower(), seed)
    check_outputs([csv, latex], overwrite)
    samples = read_labelled(source, images, labels)
    with open_executor(scheduler, say) as executor, progress_bar() as progress:
        result = compare_colors(samples, plan, progress, executor)
    list_problems("Skipped", result.problems)
    print(json.dumps(tables.as_json(result), indent=2) if as_json else tables.as_text(result))
    if csv:
        atomic_write(csv, tables.number_table(result).csv())
    if latex:
        atomic_write(latex, tables.as_latex(result).encode())


def _names(typed: str) -> list[str]:
    words = typed.lower().replace(",", " ").split()
    return [word for word in dict.fromkeys(words) if word != "none"]
