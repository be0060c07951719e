"""`fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.options import Scheduler
from shapewright.workbench.commands.terminal import list_problems, progress_bar, say

if TYPE_CHECKING:
    from collections.abc import Sequence

    from shapewright.engine.records import Sample
    from shapewright.workbench.tasks.batch_output import Output


def fit(
    model: options.ModelFile,
    images: Annotated[list[Path], Argument(metavar="IMAGES", help="Images, or their folders.")],
    out: Annotated[Path, Option("-o", "--out", metavar="OUT", help=options.OUT_HELP)],
    format: Annotated[
        str | None,
        Option(metavar="F", help=f"{options.FORMAT_NAMES}. Default: by OUT's suffix, or pts."),
    ] = None,
    masks: Annotated[
        bool, Option("--masks", help="Also write each image's mask and cut-outs, as PNG.")
    ] = False,
    overwrite: options.Overwrite = False,
    scheduler: Scheduler = None,
) -> None:
    """Find the landmarks of every object in some images. An interrupted run resumes."""
    from shapewright.engine.errors import ShapewrightError
    from shapewright.engine.training import load_model
    from shapewright.workbench.tasks.batch_journal import open_journal
    from shapewright.workbench.tasks.batch_output import plan_output, refuse_to_replace
    from shapewright.workbench.tasks.executor import open_executor
    from shapewright.workbench.tasks.fitting import fit_images
    from shapewright.workbench.tasks.sources import image_files

    output = plan_output(out, format, masks)
    loaded, names = load_model(model), image_files(images)
    if not names:
        raise ShapewrightError(f"{images[0]} holds no images. Name image files or their folder.")
    with open_journal(output.journal, model, names) as journal:
        # With all fitted, the files may be this run's own, from before it was interrupted.
        if not overwrite and len(journal.done) < len(names):
            refuse_to_replace(output, names.values())
        if journal.done:
            say(f"Resuming: {len(journal.done):,} of {len(names):,} images were already fitted.")
        with open_executor(scheduler, say) as executor, progress_bar() as progress:
            fitted = fit_images(loaded, names, progress, executor, journal)
        list_problems("Not fitted", fitted.problems)
        if fitted.samples:
            _write(fitted.samples, out, output, overwrite)
    if not fitted.samples:
        raise ShapewrightError(f"No image could be fitted, so {out} was not written.")


def _write(samples: "Sequence[Sample]", out: Path, output: "Output", overwrite: bool) -> None:
    from shapewright.workbench.tasks.landmark_files import Selection, write_landmarks
    from shapewright.workbench.tasks.wording import counted

    selection = Selection((), samples, ())
    with progress_bar() as progress:
        lost = write_landmarks(
            selection, out, output.format, overwrite=overwrite, progress=progress
        )
    list_problems("Left out", lost)
    print(f"Wrote {selection} to {out}.")
    if output.masks:
        from shapewright.workbench.tasks.masks import write_masks

        with progress_bar() as progress:
            count = write_masks(samples, output.masks, overwrite, progress)
        print(f"Wrote {counted(count, 'picture')} of masks and cut-outs to {output.masks}.")
