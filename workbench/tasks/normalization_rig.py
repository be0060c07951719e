"""A project's wireframe, and where its scheme's landmarks lie on it."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.db.settings import get_setting, set_setting
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.starter import fitted_and_labelled
from shapewright.engine.records import Points, Sample, Scheme
from shapewright.engine.shape.wireframe import Wireframe, built_in_wireframe, load_wireframe
from shapewright.engine.shape.wireframe_correspondence import (
    known_correspondence,
    propose_correspondence,
)
from shapewright.engine.shape.wireframe_fit import Correspondence, Rig
from shapewright.workbench.tasks.projects import open_existing
from shapewright.workbench.tasks.sources import project_folder

_FACES_TRIED, _FACES_USED = 24, 8

Edits = Mapping[str, tuple[float | None, float | None, bool]]
"""By a point's name: its place, or None where it has none, and whether it slides."""


def source_rig(
    source: Path, file: Path | None, scheme: Scheme, samples: Sequence[Sample]
) -> Rig | None:
    """On the `.wfm` file, else the project's wireframe, else the head. None but for faces."""
    if file is None and (folder := project_folder(source)):
        with closing(open_existing(folder)) as project:
            return project_rig(project, scheme, samples)
    wireframe = load_wireframe(file.read_bytes(), file.name) if file else built_in_wireframe()
    return Rig(wireframe, _usual(scheme, samples, wireframe)) if scheme.is_face else None


def project_rig(project: Project, scheme: Scheme, samples: Sequence[Sample]) -> Rig | None:
    """On the project's wireframe, with the places that a person has changed."""
    if not scheme.is_face:
        return None
    wireframe, stored = project_wireframe(project), current_scheme(project)
    usual = _usual(scheme, samples, wireframe)
    places, slides = usual.places.copy(), usual.slides.copy()
    own = stored is not None and stored.scheme.point_names == scheme.point_names
    edits = stored_edits(project) if own else {}
    for index, name in enumerate(scheme.point_names):
        if name in edits:
            places[index], slides[index] = np.array(edits[name][:2], float), edits[name][2]
    return Rig(wireframe, Correspondence(places, slides))


def project_wireframe(project: Project) -> Wireframe:
    chosen = get_setting(project, "wireframe")
    return (
        _read(project.folder / chosen["file"], chosen["name"]) if chosen else built_in_wireframe()
    )


def has_own_wireframe(project: Project) -> bool:
    return bool(get_setting(project, "wireframe"))


def use_wireframe(project: Project, data: bytes | None, name: str = "") -> None:
    """Keep a `.wfm` file's bytes as the project's wireframe; None goes back to the built-in one."""
    chosen = {}
    if data is not None:
        load_wireframe(data, name)
        chosen = {"file": project.keep_file("wireframes", data, ".wfm"), "name": name}
    set_setting(project, "wireframe", chosen)


def stored_edits(project: Project) -> Edits:
    return get_setting(project, _edits_key(project), {})


def save_places(project: Project, rig: Rig, scheme: Scheme) -> None:
    places = np.ma.masked_invalid(rig.correspondence.places).tolist()
    rows = zip(scheme.point_names, places, rig.correspondence.slides.tolist(), strict=True)
    set_setting(project, _edits_key(project), {name: [*at, slides] for name, at, slides in rows})


def reset_places(project: Project) -> None:
    set_setting(project, _edits_key(project), {})


def _edits_key(project: Project) -> str:
    return f"correspondence on {get_setting(project, 'wireframe', {}).get('file', 'the head')}"


@lru_cache(maxsize=2)
def _read(path: Path, name: str) -> Wireframe:
    return load_wireframe(path.read_bytes(), name)


def _usual(scheme: Scheme, samples: Sequence[Sample], wireframe: Wireframe) -> Correspondence:
    if known := known_correspondence(scheme, wireframe):
        return known
    spread = samples[:: len(samples) // _FACES_TRIED + 1]
    pairs = list(islice(filter(None, map(_pair, spread)), _FACES_USED))
    if not pairs:
        raise ShapewrightError(
            "The starter model fits none of the labelled faces, so their landmarks cannot be "
            "placed on the wireframe. Label a clear frontal face, or use the 2D normalization."
        )
    return propose_correspondence(pairs, wireframe)


def _pair(sample: Sample) -> tuple[Points, Points] | None:
    if sample.path is None or not sample.path.is_file():
        return None
    return _fitted_and_labelled(sample.path, sample.points.astype(float).tobytes())


@lru_cache(maxsize=2 * _FACES_TRIED)
def _fitted_and_labelled(path: Path, labels: bytes) -> tuple[Points, Points] | None:
    points = np.frombuffer(labels).reshape(-1, 2)
    return fitted_and_labelled(Sample(path, points, Scheme.numbered(len(points))))
