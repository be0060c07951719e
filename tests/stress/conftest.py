from contextlib import closing

import pytest

from shapewright.db.project import open_project
from shapewright.db.settings import set_setting
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks.annotation_training import AUTOMATIC_SETTING
from shapewright.workbench.tasks.importing import import_source
from tests.stress.processes import Workbench


@pytest.fixture(scope="session")
def four_faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four-faces")
    write_faces(folder, people=4, per_person=1, size=(160, 160))
    return folder


@pytest.fixture
def project(tmp_path, four_faces):
    with closing(open_project(tmp_path / "project")) as opened:
        import_source(opened, four_faces)
        set_setting(opened, AUTOMATIC_SETTING, False)
        yield opened


@pytest.fixture
def start():
    """`start(folder, *options)` gives a running `Workbench`. None may print a traceback."""
    started = []

    def start(*arguments, **options):
        started.append(Workbench(*arguments, **options))
        return started[-1]

    yield start
    printed = "".join([workbench.kill() for workbench in started])
    assert "Traceback" not in printed, printed
