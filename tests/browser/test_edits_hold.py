"""What was taken back stays taken back."""

import numpy as np
import pytest

from tests.browser.editor_driver import EditorPage
from tests.browser.editor_projects import FIRST_UNLABELLED, copy_of

pytestmark = pytest.mark.browser
CHIN, NOSE = 8, 30


def test_a_deletion_and_an_undo_hold_after_the_next_image(serve, page, tmp_path, tmp_path_factory):
    project = copy_of(tmp_path_factory, tmp_path / "project")
    project.close()
    server = serve(project.folder)
    for image_id in (1, FIRST_UNLABELLED):
        edit_leave_and_return(EditorPage(page).open(server, f"image={image_id}"), image_id)


def edit_leave_and_return(editor, image_id):
    editor.drag_point(CHIN, (0, 5))
    editor.ready().press("x")
    expected = editor.points
    assert np.isnan(expected[CHIN]).all()
    editor.drag_point(NOSE, (9, 0))
    editor.ready().press("Control+z", "d")
    assert editor.image_id == image_id + 1
    editor.press("a")
    np.testing.assert_allclose(editor.points, expected, atol=0.01)
    editor.saved()
    editor.page.reload()
    assert editor.ready().image_id == image_id
    np.testing.assert_allclose(editor.points, expected, atol=0.01)
