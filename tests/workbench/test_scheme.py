import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.db.labels import accepted_labels
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.schemes import IBUG_68
from shapewright.workbench.tasks import scheme as schemes
from shapewright.workbench.tasks.annotation_queue import next_image
from shapewright.workbench.tasks.scheme_text import read_contours, write_contours

CONTOUR = st.lists(st.integers(0, 11), min_size=2).filter(lambda chain: len(set(chain)) > 1)


@given(st.lists(CONTOUR, max_size=4))
def test_contours_read_back_as_written(contours):
    assert read_contours(write_contours(contours), 12) == contours


def test_contours_as_people_type_them():
    typed = "1 – 3;1\r\n\n 5\t4,\n6-4"
    assert read_contours(typed, 6) == [[0, 1, 2, 0], [4, 3], [5, 4, 3]]


@pytest.mark.parametrize("line", ["0-2", "1-7", "1, two", "3", "1.5", "1-2-3", "1-" + "9" * 5000])
def test_a_bad_contour_names_its_line(line):
    with pytest.raises(ShapewrightError, match="Line 2"):
        read_contours(f"1-2\n{line}", 6)


def test_mirror_pairs_are_completed_or_refused():
    names = {1: "left", 2: "right", 3: "middle"}
    assert schemes.pair_up(names, {2: 1}) == {1: 2, 2: 1, 3: 3}
    with pytest.raises(ShapewrightError, match="right mirrors both left and middle"):
        schemes.pair_up(names, {1: 2, 3: 2})


def test_removing_and_adding_points_keeps_the_other_labels(labelled):
    before = accepted_labels(labelled)
    ids = current_scheme(labelled).point_ids
    stored = schemes.change_points(labelled, add=1, rename={ids[0]: "ear"}, remove=[ids[36]])
    scheme = stored.scheme
    assert (scheme.point_names[0], scheme.mirror, scheme.reference_pair) == ("ear", None, None)
    assert schemes.last_mirror(labelled)[ids[0]] == ids[16]
    expected = [*np.delete(before[0].sample.points, 36, axis=0), (np.nan, np.nan)]
    np.testing.assert_array_equal(accepted_labels(labelled)[0].sample.points, expected)

    lacking = schemes.images_lacking_points(labelled, stored)
    assert lacking == [label.image_id for label in before]
    schemes.queue_images(labelled, lacking)
    assert next_image(labelled, None) in lacking


@pytest.mark.parametrize("name", [" ", "chin"])
def test_each_point_needs_a_name_of_its_own(labelled, name):
    with pytest.raises(ShapewrightError, match="name of its own"):
        schemes.change_points(labelled, rename={1: name})


def button(page, label):
    return next(button for button in page.button if button.label == label)


def test_the_page_saves_a_change_and_restores_the_version_before(labelled, open_page):
    page = open_page("scheme", labelled)
    button(page, "Save").click().run()
    assert current_scheme(labelled).scheme == IBUG_68
    page.text_area[0].set_value("1-3, 1")
    page.toggle[1].set_value(False)
    button(page, "Save").click().run()
    scheme = current_scheme(labelled).scheme
    assert (scheme.contours, scheme.mirror, scheme.is_face) == (((0, 1, 2, 0),), None, True)
    button(page, "Restore").click().run()
    assert current_scheme(labelled).scheme == IBUG_68 and not page.exception


@pytest.mark.parametrize("name", ["scheme", "annotate", "review"])
def test_an_empty_project_shows_the_next_step(project, open_page, name):
    assert len(open_page(name, project).button) == 1
