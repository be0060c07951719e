"""`track`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.terminal import list_problems, progress_bar


def track(
    model: options.ModelFile,
    video: Annotated[
        Path, Argument(metavar="VIDEO_OR_FOLDER", help="A video, or a folder of its frames.")
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="OUT.csv", help="The table to write, a row a frame.")
    ],
    overlay: Annotated[
        Path | None, Option(metavar="OUT.mp4", help="Also write the video under its landmarks.")
    ] = None,
    box: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="LEFT TOP WIDTH HEIGHT", help="Which object to follow, in the first frame."),
    ] = None,
    smoothing: Annotated[bool, Option(help="Steady the landmarks over nearby frames.")] = True,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
) -> None:
    """Follow one object's landmarks through a video."""
    from shapewright.engine.errors import ShapewrightError
    from shapewright.engine.training import load_model
    from shapewright.engine.video import open_video
    from shapewright.workbench.commands.outputs import check_outputs
    from shapewright.workbench.tasks.track import describe, track_video

    loaded, opened = load_model(model), open_video(video)
    if any(path and path.exists() and path.samefile(video) for path in (out, overlay)):
        raise ShapewrightError(f"{video} is the video itself. Write somewhere else.")
    check_outputs([out], overwrite, ".csv")
    check_outputs([overlay], overwrite, ".mp4")
    with progress_bar() as progress:
        counts = track_video(
            loaded, opened, out, overlay, box=box, smoothing=smoothing, progress=progress
        )
    list_problems("Skipped", opened.problems)
    print(f"Tracked {describe(counts)}.")
    print(f"Wrote the model-labelled landmarks to {out}.")
