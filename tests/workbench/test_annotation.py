"""The model in the loop: what suggests, what trains when, and what comes next."""

from dataclasses import replace

import numpy as np
import pytest

from shapewright.db.images import (
    ImageFilter,
    list_images,
    remove_images,
    restore_images,
    update_images,
)
from shapewright.db.labels import accepted_labels
from shapewright.db.objects import objects_in
from shapewright.db.queue import waiting_ids
from shapewright.db.revisions import Edit, append_revision
from shapewright.db.schemes import current_scheme, save_scheme
from shapewright.db.settings import set_setting
from shapewright.engine.images import read_image
from shapewright.engine.schemes import IBUG_68
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks import annotation_training
from shapewright.workbench.tasks.annotation import ScaleBar, open_sheet, set_scale
from shapewright.workbench.tasks.annotation_queue import most_useful
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.morphometrics import study_of
from shapewright.workbench.tasks.scheme import change_points, start_over
from shapewright.workbench.tasks.suggestions import assistant_of, suggest_around


def test_faces_get_a_suggestion_from_the_very_first_image(project, tmp_path):
    (face,) = write_faces(tmp_path / "face", people=1, per_person=1)
    face.path.with_suffix(".pts").unlink()
    import_source(project, tmp_path / "face")
    start_over(project, IBUG_68)
    (suggestion,) = open_sheet(project, 1).suggestions.values()
    assert suggestion.ok and np.linalg.norm(suggestion.points - face.points, axis=1).mean() < 5
    assert accepted_labels(project) == []


def test_pins_stay_and_the_rest_follows(trained):
    sample = accepted_labels(trained)[0].sample
    image, assistant = read_image(sample.path), assistant_of(trained)
    placed = np.full((68, 2), np.nan)
    free = suggest_around(assistant, image, placed, sample.points).points
    placed[8] = free[8] + (0, 12)
    pinned = suggest_around(assistant, image, placed, free).points
    assert pinned[8].tolist() == placed[8].tolist()
    expected = assistant.model.fit(image, pinned={8: placed[8]}, start=free).points
    np.testing.assert_array_equal(pinned, expected)


def test_two_clicks_start_a_shape(trained):
    sample = accepted_labels(trained)[0].sample
    image, assistant = read_image(sample.path), assistant_of(trained)
    placed, nothing = np.full((2, 68, 2), np.nan)
    placed[36] = sample.points[36]
    assert np.isnan(suggest_around(assistant, image, placed, nothing).points[0]).all()
    placed[45] = sample.points[45]
    found = suggest_around(assistant, image, placed, nothing).points
    assert np.linalg.norm(found - sample.points, axis=1).mean() < 4


def test_a_model_goes_on_suggesting_after_the_scheme_has_changed(trained):
    image_id = waiting_ids(trained)[0]
    (before,) = open_sheet(trained, image_id).suggestions.values()
    change_points(trained, add=1, remove=current_scheme(trained).point_ids[:2])
    (after,) = open_sheet(trained, image_id).suggestions.values()
    np.testing.assert_array_equal(after.points, [*before.points[2:], (np.nan, np.nan)])
    np.testing.assert_array_equal(after.radii[:-1], before.radii[2:])


def test_the_useful_images_are_among_those_that_wait(trained):
    useful = most_useful(trained, assistant_of(trained))
    assert useful and set(useful) <= set(waiting_ids(trained))


@pytest.fixture
def started(monkeypatch):
    """The trainings that were asked for. The browser tests run a real one."""
    asked = []
    monkeypatch.setattr(annotation_training, "start_training", lambda *_, **how: asked.append(how))
    return asked


def test_the_third_label_starts_one_training(labelled, started):
    others = [image.id for image in list_images(labelled, ImageFilter(status="labelled"))[2:]]
    remove_images(labelled, others)
    annotation_training.train_when_due(labelled)
    assert started == []
    restore_images(labelled, others[:1])
    for _ in range(2):
        annotation_training.train_when_due(labelled)
    assert started == [{"automatic": True}]
    set_setting(labelled, annotation_training.AUTOMATIC_SETTING, False)
    restore_images(labelled, others)
    annotation_training.train_when_due(labelled)
    assert len(started) == 1


def test_training_repeats_only_as_labels_accumulate(trained, started):
    annotation_training.train_when_due(trained)
    assert started == []
    tested = list_images(trained, ImageFilter(split="test"))
    update_images(trained, {image.id: {"split": None} for image in tested})
    annotation_training.train_when_due(trained)
    assert len(started) == 1


def test_saying_that_these_are_no_faces_trains_again(trained, started):
    save_scheme(trained, replace(IBUG_68, is_face=False))
    annotation_training.train_when_due(trained)
    assert len(started) == 1


def test_a_group_photo_counts_as_one_image_for_training(labelled):
    remove_images(
        labelled, [image.id for image in list_images(labelled, ImageFilter("labelled"))][1:]
    )
    (record,) = objects_in(labelled, [1])[1]
    for key in "abc":
        append_revision(labelled, Edit(1, record.head.landmarks, "editor", "accepted", key))
    assert len(accepted_labels(labelled)) == 4
    assert annotation_training.training_occasion(labelled) is None


def test_a_shared_scale_keeps_its_unit(labelled):
    set_scale(labelled, waiting_ids(labelled)[0], ScaleBar([[0, 0], [7, 0]], 1, "mm"), True)
    study = study_of(labelled)
    assert set(study.units) == {"mm"} and not study.notes()
