from dataclasses import replace

from shapewright.db.objects import objects_in
from shapewright.db.revisions import Edit, append_revision
from shapewright.workbench.tasks.review import review_labels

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
    review = review_labels(trained)
    assert review.cleared == 1 and IMAGE not in [f.label.image_id for f in review.findings]
    swap_eye_and_mouth(trained)
    assert review_labels(trained).cleared == 0


def test_without_a_model_the_page_offers_to_train_one(labelled, open_page):
    assert [button.label for button in open_page("review", labelled).button] == ["Check 15 labels"]
