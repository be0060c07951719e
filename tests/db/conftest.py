from contextlib import closing

import numpy as np
import pytest

from shapewright.db.images import NewImage, add_images
from shapewright.db.landmarks import Landmarks, Origin
from shapewright.db.project import open_project
from shapewright.db.schemes import save_scheme
from shapewright.engine.records import Sample, Scheme

SCHEME = Scheme("triangle", ("a", "b", "c"))


@pytest.fixture
def project(tmp_path):
    with closing(open_project(tmp_path / "project")) as opened:
        save_scheme(opened, SCHEME)
        yield opened


def add_named(project, *names):
    files = [project.keep_file("images", name.encode(), ".jpg") for name in names]
    return add_images(project, [NewImage(f, n, 64, 48) for f, n in zip(files, names, strict=True)])


def triangle(at, origin=Origin.PERSON):
    return Landmarks.from_sample(Sample(None, at + np.eye(3, 2), SCHEME), (1, 2, 3), origin)
