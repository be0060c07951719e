"""`export-model`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from shapewright.workbench.commands import options


def export_model(
    model: options.ModelFile,
    out: Annotated[
        Path, Option("-o", "--out", metavar="OUT", help="The .onnx or .json file to write.")
    ],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a cascade as an ONNX graph, or any model's shape model as JSON."""
    from shapewright.workbench.tasks import export_model as task

    print(task.export_model(model, out, overwrite))
