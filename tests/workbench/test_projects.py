import shutil
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.db.images import list_images, update_images
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.labels import Labels
from shapewright.workbench.server import listen
from shapewright.workbench.tasks import labelling, projects


def test_only_the_keys_of_opened_projects_lead_anywhere_even_after_a_restart(project, monkeypatch):
    monkeypatch.setattr(projects, "_opened", {})
    assert projects.project_by_key(projects.key_of(project)).folder == project.folder
    assert projects.project_by_key(str(project.folder)) is None
    shutil.rmtree(project.folder)
    assert projects.project_by_key(projects.key_of(project)) is None
    assert not project.folder.exists()


@pytest.mark.parametrize("name", ["", "..", "a/b", "taken"])
def test_a_new_project_needs_a_free_folder_name(name):
    projects.create_project("taken")
    with pytest.raises(ShapewrightError):
        projects.create_project(name)


def test_a_taken_port_is_avoided_by_default_and_named_if_asked_for():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with listen(None, default=port) as listener:
            assert listener.getsockname()[0] == "127.0.0.1"
            assert listener.getsockname()[1] != port
        with pytest.raises(ShapewrightError, match=f"port {port}"):
            listen(port)


def test_labels_change_only_the_given_fields_and_can_be_undone(labelled):
    before = list_images(labelled)
    undo = labelling.apply_labels(labelled, {before[0].name: Labels("Ann", split="test")})
    first = list_images(labelled)[0]
    assert (first.person, first.session, first.split) == ("Ann", "1", "test")
    update_images(labelled, undo)
    assert list_images(labelled) == before


def test_a_random_split_never_divides_a_person(labelled):
    images = list_images(labelled)

    @given(st.floats(0.01, 0.99))
    def check(share):
        splits = labelling.random_split(images, share)
        pairs = {(image.person, splits[image.name].split) for image in images}
        assert len(pairs) == 6
        assert {split for _, split in pairs} == {"train", "test"}

    check()
