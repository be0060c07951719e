"""Accepting the model's fits to the remaining images, many at a time."""

from dataclasses import replace

import numpy as np

from shapewright.db.images import count_images, list_images
from shapewright.db.labels import accepted_labels, count_labels
from shapewright.db.landmarks import Landmarks, Origin
from shapewright.db.objects import objects_in
from shapewright.db.revisions import Edit, append_revision
from shapewright.engine.images import encode_image, read_image
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.proposals import UNTOUCHED, accept, proposals_of, take_back
from shapewright.workbench.tasks.suggestions import assistant_of
from tests.workbench.test_pages import click, words

FITS = {"review tab": "Fits to the remaining images"}


def head(project, image_id):
    (record,) = objects_in(project, [image_id])[image_id]
    return record


def test_only_ticked_fits_become_labels_and_a_failed_one_cannot(trained, open_page, tmp_path):
    (tmp_path / "blank").mkdir()
    (tmp_path / "blank/a.png").write_bytes(encode_image(np.full((99, 99, 3), 90, "u1"), ".png"))
    import_source(trained, tmp_path / "blank")
    page = open_page("review", trained, **FITS)
    assert [box.disabled for box in page.checkbox] == [False, False, False, True]
    assert count_labels(trained) == 15
    refused = page.checkbox[0].uncheck().label.replace("\\", "")
    page.session_state["review tab"] = FITS["review tab"]
    click(page, "Accept 3")
    assert [image.name for image in list_images(trained, UNTOUCHED)] == ["a.png", refused]
    sample = accepted_labels(trained)[-1].sample
    (fit,) = assistant_of(trained).model.fit_all(read_image(sample.path))
    np.testing.assert_array_equal(sample.points, fit.points)
    assert "Accepted 2 fits" in words(page)
    page.session_state["review tab"] = FITS["review tab"]
    click(page, "Undo")
    assert (count_labels(trained), count_images(trained, UNTOUCHED)) == (15, 4)


def test_neither_accepting_nor_undoing_touches_a_persons_points(trained):
    proposals = proposals_of(trained, assistant_of(trained))
    begun, corrected, left = image_ids = [proposal.image.id for proposal in proposals]
    own = Landmarks.from_sample(accepted_labels(trained)[0].sample, proposals[0].point_ids)
    append_revision(trained, Edit(begun, own, "editor", "draft"))
    accepted = accept(trained, proposals)
    assert len(accepted) == 2 and not accept(trained, proposals)
    assert (head(trained, left).head.landmarks.origins == Origin.CONFIRMED).all()
    record = head(trained, corrected)
    edit = Edit(corrected, own, "editor", "accepted", record.key)
    append_revision(trained, replace(edit, parent_key=record.head.key))
    take_back(trained, image_ids, accepted)
    for image_id in (begun, corrected):
        np.testing.assert_array_equal(head(trained, image_id).head.landmarks.points, own.points)
    assert [image.id for image in list_images(trained, UNTOUCHED)] == [left]
    assert len(accept(trained, proposals)) == 1
