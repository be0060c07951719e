from dataclasses import replace

import numpy as np
import pytest

from shapewright.db.objects import image_history, objects_in
from shapewright.db.revisions import Edit, append_revision
from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.tasks import review
from shapewright.workbench.tasks.review import put_in_order, review_labels
from tests.workbench.test_pages import click, words

IMAGE = 4


def relabel(project, points):
    (record,) = objects_in(project, [IMAGE])[IMAGE]
    marks = replace(record.head.landmarks, points=points)
    append_revision(project, Edit(IMAGE, marks, "editor", "accepted", record.key, record.head.key))


def swap_eye_and_mouth(project):
    right = objects_in(project, [IMAGE])[IMAGE][0].head.landmarks.points
    wrong = right.copy()
    wrong[[36, 54]] = right[[54, 36]]
    relabel(project, wrong)
    return right


def test_a_slip_comes_first_and_drops_out_once_corrected(trained):
    right = swap_eye_and_mouth(trained)
    first = review_labels(trained).findings[0]
    assert (first.label.image_id, first.probable) == (IMAGE, True)
    assert (first.suspect.kind, sorted(first.suspect.points)) == ("swapped", [36, 54])
    relabel(trained, right)
    assert not any(f.probable for f in review_labels(trained).findings if f.label.image_id == IMAGE)


def test_a_label_that_a_person_cleared_stays_away_until_it_changes(trained, open_page):
    swap_eye_and_mouth(trained)
    page = open_page("review", trained)
    assert any("Swapped points" in text.value for text in page.markdown)
    next(button for button in page.button if button.label == "Looks right").click().run()
    found = review_labels(trained)
    assert found.cleared == 1 and IMAGE not in [f.label.image_id for f in found.findings]
    swap_eye_and_mouth(trained)
    assert review_labels(trained).cleared == 0


def test_without_a_model_the_page_offers_to_train_one(labelled, open_page):
    assert [button.label for button in open_page("review", labelled).button] == ["Check 15 labels"]


def points_of(project):
    return objects_in(project, [IMAGE])[IMAGE][0].head.landmarks.points


@pytest.mark.parametrize(
    ("contour", "order"),
    [
        (slice(36, 42), [3, 2, 1, 0, 5, 4]),
        (slice(17, 22), [4, 3, 2, 1, 0]),
        (slice(48, 60), np.roll(range(12), 3)),
    ],
    ids=["an eye the other way round", "a brow backwards", "a mouth from another start"],
)
def test_a_contour_out_of_order_is_renumbered_in_one_click(trained, open_page, contour, order):
    right = points_of(trained)
    wrong = right.copy()
    wrong[contour] = right[contour][order]
    relabel(trained, wrong)
    page = open_page("review", trained)
    assert "Contour out of order" in words(page)
    click(page, "Put in order")
    np.testing.assert_array_equal(points_of(trained), right)
    np.testing.assert_array_equal(image_history(trained, IMAGE)[1].landmarks.points, wrong)


def test_renumbering_never_replaces_a_newer_edit(trained):
    right = swap_eye_and_mouth(trained)
    finding = review_labels(trained).findings[0]
    relabel(trained, right + 1)
    with pytest.raises(ShapewrightError, match="edited meanwhile"):
        put_in_order(trained, finding)
    np.testing.assert_array_equal(points_of(trained), right + 1)


def test_of_very_many_labels_the_worst_fitted_are_reviewed_first(trained, monkeypatch):
    monkeypatch.setattr(review, "MANY_LABELS", 10)
    monkeypatch.setattr(review, "FIRST_LABELS", 6)
    some, every = (review_labels(trained, everything).findings for everything in (False, True))
    assert len(some) <= 6 and len(every) == 15

    def largest_miss(finding):
        truth = finding.label.sample.points
        misses = np.linalg.norm(finding.predicted - truth, axis=1)
        return misses.max() / np.linalg.norm(truth[36] - truth[45])

    assert max(every, key=largest_miss).label.image_id in [f.label.image_id for f in some]
