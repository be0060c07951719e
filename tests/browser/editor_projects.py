"""A project of rendered faces with a model, made once for all the editor's tests."""

import shutil
from contextlib import closing
from functools import cache

import numpy as np

from shapewright.db.project import open_project
from shapewright.db.settings import set_setting
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import no_progress
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks.annotation_queue import ORDER_SETTING
from shapewright.workbench.tasks.annotation_training import AUTOMATIC_SETTING
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.training import train_project

FIRST_UNLABELLED = 9
"""Image ids: eight faces are labelled, and four are not."""
NO_FACE, TWO_FACES = 13, 14


def copy_of(tmp_path_factory, folder):
    return open_project(shutil.copytree(_made_in(tmp_path_factory.getbasetemp()), folder))


@cache
def _made_in(base):
    faces, unlabelled, others = (base / f"editor-{name}" for name in ("faces", "new", "others"))
    unlabelled.mkdir()
    others.mkdir()
    new = write_faces(faces, people=6, per_person=2)[8:]
    pair = np.hstack([read_image(sample.path) for sample in new[1:3]])
    (others / "y-no-face.png").write_bytes(encode_image(np.full((300, 400, 3), 90, "u1"), ".png"))
    (others / "z-two-faces.png").write_bytes(encode_image(pair, ".png"))
    for sample in new:
        sample.path.with_suffix(".pts").unlink()
        shutil.move(sample.path, unlabelled)
    with closing(open_project(base / "editor-project")) as project:
        for folder in (faces, unlabelled, others):
            import_source(project, folder)
        set_setting(project, AUTOMATIC_SETTING, False)
        set_setting(project, ORDER_SETTING, "file")
        train_project(project, no_progress)
    return project.folder
