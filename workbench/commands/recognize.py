"""`recognize`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from shapewright.workbench.commands import options
from shapewright.workbench.commands.options import Scheduler
from shapewright.workbench.commands.terminal import list_problems, progress_bar, say


def _choice(help: str, panel: str = "Pipeline", **more: Any) -> Any:
    return Option(help=help, rich_help_panel=panel, show_default=False, **more)


def recognize(
    source: options.Source,
    labels: options.LabelsTable = None,
    model: Annotated[
        Path | None, Option(metavar="MODEL", help="Fit the landmarks instead of reading them.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure, as JSON.")] = False,
    images: options.Images = None,
    normalization: Annotated[
        list[str] | None, _choice("crop, 2d or 3d; repeat it for several. Default: all.")
    ] = None,
    classifier: Annotated[
        list[str] | None, _choice("ridge (the default), lda, svm, nearest or tree; repeatable.")
    ] = None,
    features: Annotated[str | None, _choice("descriptors (the default) or pixels.")] = None,
    color: Annotated[str | None, _choice("gray (the default), rgb, klt, i1i2i3, …")] = None,
    warp: Annotated[str | None, _choice("For 2d: affine (the default) or spline.")] = None,
    eigenfaces: Annotated[int | None, _choice("Default: 50 for the tree, else 200.")] = None,
    mirror: Annotated[bool, _choice("Also learn each training face flipped.")] = True,
    wireframe: Annotated[Path | None, _choice("For 3d: a .wfm file.", metavar="WFM")] = None,
    protocol: Annotated[
        str | None, _choice("sessions, random or split. Default: by the labels.", "Protocol")
    ] = None,
    folds: Annotated[int, _choice("Default: 10.", "Protocol", min=2)] = 10,
    seed: Annotated[int, _choice("Default: 0.", "Protocol", min=0, max=2**31 - 1)] = 0,
    export: Annotated[
        list[Path] | None,
        _choice("A recognizer (.npz), or features (.arff, .csv); repeatable.", "Output"),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files that exist.", rich_help_panel="Output")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Measure how well people are recognized, after each normalization of their faces."""
    from shapewright.engine.formats.wfm import parse_wfm
    from shapewright.engine.recognition.experiment import run_experiment
    from shapewright.engine.recognition.pipeline import recommended
    from shapewright.engine.recognition.protocols import plan_folds, usual_protocol
    from shapewright.engine.records import part_of
    from shapewright.engine.schemes import IBUG_68
    from shapewright.engine.training import load_model
    from shapewright.workbench.commands.outputs import check_outputs
    from shapewright.workbench.tasks import recognition, recognition_export
    from shapewright.workbench.tasks import recognition_tables as tables
    from shapewright.workbench.tasks.executor import open_executor
    from shapewright.workbench.tasks.normalization_rig import source_rig
    from shapewright.workbench.tasks.recognition_sources import gather, source_samples

    choices: tuple[Sequence[str], Sequence[str]] = normalization or (), classifier or ()
    shared: dict[str, Any] = {
        "features": features,
        "color": color,
        "warp": warp,
        "eigenfaces": eigenfaces,
    }
    # Mistakes in the options should not wait for the photos to be read.
    recognition.pipelines_for(IBUG_68, *choices, **shared)
    check_outputs(export or (), overwrite, *recognition_export.EXPORT_SUFFIXES)
    loaded = load_model(model) if model else None
    with open_executor(scheduler, say) as executor, progress_bar() as progress:
        samples, skipped = source_samples(source, images, labels, part_of(progress, 0, 0.05))
        gathered = gather(samples, loaded, part_of(progress, 0.05, 0.25))
        photos, scheme = gathered.photos, gathered.scheme
        protocol = protocol or usual_protocol(photos, split_decides=labels is not None)
        plan = plan_folds(photos, protocol, folds, seed)
        pipelines = recognition.pipelines_for(scheme, *choices, mirrored=mirror, **shared)
        in_3d = any(pipeline.normalization == "3d" for pipeline in pipelines)
        rig = source_rig(source, wireframe, scheme, gathered.samples) if in_3d else None
        running = part_of(progress, 0.25, 1)
        experiment = run_experiment(photos, pipelines, plan, rig, seed, running, executor)
    summary = tables.summarize(experiment, gathered)
    summary["skipped"] = [vars(problem) for problem in skipped]
    for kind, title in {"skipped": "Skipped", **tables.PROBLEM_TITLES}.items():
        list_problems(title, [f"{each['source']}: {each['cause']}" for each in summary[kind]])
    if wireframe and rig:
        list_problems("In the wireframe", parse_wfm(wireframe.read_bytes(), wireframe.name).notes)
    if experiment.leaks:
        say(tables.LEAK_WARNING)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        table = tables.result_table({source.name: summary}).text()
        print(f"{table}\n{tables.describe(summary)}\n{tables.verdict(experiment)}".rstrip())
    pipeline = recommended(scheme) if recommended(scheme) in pipelines else pipelines[-1]
    for path in export or ():
        recognition_export.export_file(path, gathered, pipeline, loaded, rig, seed)
        say(f"Wrote {path}, from {pipeline.title}.")
