"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

FORMAT_NAMES = "pts, ljson, asf, tps, tem, dlib, coco, cvat, yolo, dlc or csv"
OUT_HELP = "The folder to write into, or the file for a one-file format."

Source = Annotated[
    Path, Argument(metavar="SRC", help="A folder, an annotation file, a zip or a project.")
]
Out = Annotated[Path, Argument(metavar="OUT", help=OUT_HELP)]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model's .npz file.")]
ProjectFolder = Annotated[Path, Option(metavar="DIR", help="The project's folder.")]
Format = Annotated[str, Option(metavar="F", help=f"One of {FORMAT_NAMES}.")]
Images = Annotated[
    Path | None, Option(metavar="DIR", help="Where the images are, if not with the landmarks.")
]
LabelsTable = Annotated[
    Path | None,
    Option(metavar="CSV", help="A table with the columns image and person, session or split."),
]
PtsOrigin = Annotated[
    int,
    Option(min=0, max=1, metavar="0|1", help="The first pixel's coordinate in SRC's .pts files."),
]
WithImages = Annotated[bool, Option("--with-images", help="Write the images too.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace result files that exist.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
