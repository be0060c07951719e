"""Projects of rendered faces, and the pages over them. One model is trained for all tests."""

import shutil
from contextlib import closing

import pytest
from streamlit.testing.v1 import AppTest

from shapewright.db.images import ImageFilter, list_images, update_images
from shapewright.db.project import open_project
from shapewright.engine.records import no_progress
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks import projects
from shapewright.workbench.tasks.importing import import_source


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    """Six people with three photos each. The last person's have no landmarks. Do not change it."""
    folder = tmp_path_factory.mktemp("faces")
    for sample in write_faces(folder, people=6, per_person=3)[-3:]:
        sample.path.with_suffix(".pts").unlink()
    return folder


@pytest.fixture
def photos(faces, tmp_path):
    """A copy of `faces` to change."""
    return shutil.copytree(faces, tmp_path / "photos")


@pytest.fixture
def project(tmp_path):
    with closing(projects.open_project(tmp_path / "project", create=True)) as opened:
        yield opened


@pytest.fixture
def labelled(project, faces):
    import_source(project, faces)
    return project


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory, faces):
    """`faces` with the fifth person in the test split, and a model. Do not change it."""
    from shapewright.workbench.tasks.training import train_project

    with closing(open_project(tmp_path_factory.mktemp("trained"))) as project:
        import_source(project, faces)
        tested = list_images(project, ImageFilter(person="rendered-05"))
        update_images(project, {image.id: {"split": "test"} for image in tested})
        train_project(project, no_progress)
    return project.folder


@pytest.fixture
def trained(trained_folder, tmp_path):
    with closing(projects.open_project(shutil.copytree(trained_folder, tmp_path / "trained"))) as p:
        yield p


@pytest.fixture
def open_page():
    """`open_page("train", project)` runs that page and returns its `AppTest`."""

    def script(name):
        from importlib import import_module

        import streamlit as st

        from shapewright.workbench.views import kit, navigation

        st.navigation([navigation.page(other) for other in navigation.PAGES])
        with kit.messages():
            import_module(f"shapewright.workbench.views.{name}").show()

    def run(name, project, **state):
        page = AppTest.from_function(script, args=(name,), default_timeout=120)
        page.query_params["project"] = projects.key_of(project)
        for key, value in state.items():
            page.session_state[key] = value
        page.run()
        assert not page.exception
        return page

    return run
