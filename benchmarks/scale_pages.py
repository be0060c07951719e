"""The time of each page's script in a small and in a large project, for `benchmarks.scale`."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from benchmarks.tables import print_table
from shapewright.db.images import NewImage, add_images
from shapewright.db.landmarks import Landmarks
from shapewright.db.project import Project
from shapewright.db.revisions import Edit, add_objects
from shapewright.db.schemes import current_scheme
from shapewright.engine import Sample
from shapewright.engine.records import no_progress
from shapewright.engine.training import train_and_validate
from shapewright.workbench.tasks import projects, training
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.views import data, navigation

SMALL, LARGE = 500, 50_000
_PHOTOS_A_PERSON = 20
_RERUNS = 5


def pages(folder: Path, faces: Sequence[Sample], clock: Callable[[], float], shrink: int) -> None:
    os.environ["SHAPEWRIGHT_HOME"] = str(folder / "home")
    logging.disable(logging.WARNING)
    sizes = len(faces), SMALL // shrink, LARGE // shrink
    made = [make_project(folder / f"project-{size}", faces, size) for size in sizes]
    small, large = (f"{size:,} images" for size in sizes[1:])
    header = ("Page", f"{small}, ms", f"{large}, ms", "Ratio", "First visit, ms", "Its ratio")
    with closing(made[0]), closing(made[1]), closing(made[2]):
        print_table("Each page's script (target: a ratio of 2)", header, page_rows(made, clock))


def page_rows(made: Sequence[Project], clock: Callable[[], float]) -> Iterator[tuple]:
    """The first project only takes each page's imports."""
    views = [(f"Data: {tab}", "data", {"data tab": tab}) for tab in data.TABS]
    views += [(name.capitalize(), name, {}) for name in navigation.PAGES if name != "data"]
    for title, name, state in views:
        _, small, large = (_times(project, name, state, clock) for project in made)
        usual = min(small[1:]), min(large[1:])
        first = f"{small[0] * 1000:.0f} and {large[0] * 1000:.0f}", large[0] / small[0]
        yield title, *(round(each * 1000) for each in usual), usual[1] / usual[0], *first


def make_project(folder: Path, faces: Sequence[Sample], size: int) -> Project:
    """Four fifths are labelled, and the model has a held-out fit for each of those."""
    project = projects.open_project(folder, create=True)
    import_source(project, Path(str(faces[0].path)).parent)
    numbers = range(len(faces), size)
    ids = add_images(project, [_new_image(folder, faces[n % len(faces)], n) for n in numbers])
    point_ids = current_scheme(project).point_ids
    marks = [Landmarks.from_sample(face, point_ids) for face in faces]
    labelled = [(id, n) for id, n in zip(ids, numbers, strict=True) if n % 5]
    add_objects(
        project, [Edit(id, marks[n % len(faces)], "import", "accepted") for id, n in labelled]
    )
    trained = train_and_validate(faces)

    def as_if_trained(samples: Sequence[Sample], *_: object, **__: object) -> training.Outcome:
        fit_of = {face.name: trained.held_out[index] for index, face in enumerate(faces)}
        fits = {index: fit_of[Path(sample.name).name] for index, sample in enumerate(samples)}
        return training.Outcome(trained.model, fits)

    with patch.object(training, "train_with_test", as_if_trained):
        training.train_project(project, no_progress)
    return project


def _new_image(folder: Path, face: Sample, number: int) -> NewImage:
    digest = hashlib.sha256(str(number).encode()).hexdigest()
    file, person = f"images/{digest[:2]}/{digest}.jpg", number // _PHOTOS_A_PERSON
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).hardlink_to(str(face.path))
    labels = f"p{person}", str(number % 4), "train" if person % 5 else "test"
    return NewImage(file, f"p{person}/{face.name}", *face.image_size, *labels)


def _times(project: Project, name: str, state: dict, clock: Callable[[], float]) -> list[float]:
    times: list[float] = []
    page = AppTest.from_function(_script, args=(name, clock, times), default_timeout=300)
    page.query_params["project"] = projects.key_of(project)
    for _ in range(1 + _RERUNS):
        for key, value in state.items():
            page.session_state[key] = value
        page.run()
        if failures := [*page.exception, *page.error]:
            raise RuntimeError(f"The page {name} failed: {failures[0].value}")
    return times


def _script(name, clock, times):
    from importlib import import_module

    import streamlit as st

    from shapewright.workbench.views import navigation

    st.navigation([navigation.page(other) for other in navigation.PAGES])
    began = clock()
    import_module(f"shapewright.workbench.views.{name}").show()
    times.append(clock() - began)
