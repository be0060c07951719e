from contextlib import closing
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from shapewright.db.activity import effort_since, latest_accepted
from shapewright.db.images import get_image, remove_images
from shapewright.db.labels import accepted_labels
from shapewright.db.landmarks import Landmarks, Origin
from shapewright.db.objects import accepted_without, image_history, objects_in
from shapewright.db.project import open_project
from shapewright.db.revisions import Edit, add_objects, append_revision
from shapewright.db.schemes import save_scheme
from shapewright.engine.records import Sample, Scheme
from tests.db.conftest import SCHEME, add_named, triangle


def edit(project, image, at, state="accepted", parent=None, source="editor", **more):
    marks = at if isinstance(at, Landmarks) else triangle(at)
    return append_revision(
        project, Edit(image, marks, source, state, "object", parent and parent.key, **more)
    )


def label_corners(project):
    return [label.sample.points[2, 0] for label in accepted_labels(project)]


@given(arrays(float, (3, 2), elements=st.floats(allow_infinity=False)), st.text(min_size=1))
def test_landmarks_survive_their_columns_exactly(points, specimen):
    marks = replace(triangle(0), points=points, specimen=specimen)
    read = Landmarks.from_columns(**marks.to_columns())
    assert (read.points.tobytes(), read.specimen) == (points.tobytes(), specimen)


def test_every_field_of_a_sample_comes_back(project):
    (image,) = add_named(project, "a.jpg")
    points, curve = np.array([[0.1, 2], [np.nan, np.nan], [5, 6]]), np.arange(6.0).reshape(3, 2)
    sample = Sample(None, points, SCHEME, box=(1, 2, 3, 4), hidden=(2,), curves=(curve,))
    marks = Landmarks.from_sample(replace(sample, specimen="w7"), (1, 2, 3))
    add_objects(project, [Edit(image, marks, "import", "accepted")])
    read = accepted_labels(project)[0].sample
    assert (read.box, read.hidden, read.specimen, read.name) == ((1, 2, 3, 4), (2,), "w7", "a.jpg")
    np.testing.assert_array_equal(read.points, points)
    np.testing.assert_array_equal(read.curves, [curve])


def test_an_edit_that_arrives_twice_is_stored_once(project):
    (image,) = add_named(project, "a.jpg")
    first = edit(project, image, 1, key="first")
    edit(project, image, 2, parent=first)
    assert edit(project, image, 1, key="first").id == first.id
    assert (len(image_history(project, image)), label_corners(project)) == (2, [2])


def test_a_stale_draft_is_kept_and_leaves_the_label_alone(project):
    (image,) = add_named(project, "a.jpg")
    seen = edit(project, image, 1, "draft")
    accepted = edit(project, image, 2, parent=seen)
    stale = edit(project, image, 3, "draft", parent=seen)
    assert (accepted.rival_id, stale.rival_id) == (None, accepted.id)
    assert (label_corners(project), get_image(project, image).status) == ([2], "labelled")
    assert objects_in(project, [image])[image][0].head.id == stale.id


def test_a_model_never_replaces_a_person(project):
    (image,) = add_named(project, "a.jpg")
    own = edit(project, image, 1, "draft")
    assert edit(project, image, 2, "draft", own, "model").id == own.id


def test_unreviewed_points_are_never_labels(project):
    (image,) = add_named(project, "a.jpg")
    origins = np.array([Origin.PERSON, Origin.SUGGESTED, Origin.CONFIRMED])
    edit(project, image, replace(triangle(1), origins=origins))
    assert np.isnan(accepted_labels(project)[0].sample.points[:, 0]).tolist() == [0, 1, 0]


def test_labels_follow_their_points_through_scheme_changes(project):
    (image,) = add_named(project, "a.jpg")
    first = edit(project, image, 10)
    changed = save_scheme(project, Scheme("", ("c renamed", "new", "a")), [3, None, 1])
    assert changed.point_ids == (3, 4, 1)
    expected = [[10, 10], [np.nan, np.nan], [11, 10]]
    np.testing.assert_array_equal(accepted_labels(project)[0].sample.points, expected)
    assert accepted_without(project, changed.point_ids) == [image]

    edit(project, image, replace(triangle(20), point_ids=changed.point_ids), parent=first)
    assert accepted_without(project, changed.point_ids) == []
    save_scheme(project, SCHEME, [1, 2, 3])
    assert accepted_labels(project)[0].sample.points.tolist() == [[20, 20], [10, 11], [21, 20]]
    assert save_scheme(project, Scheme("", ("x",))).point_ids == (5,)


def test_effort_adds_up_over_an_accepted_image(project):
    done, begun = add_named(project, "a.jpg", "b.jpg")
    draft = edit(project, done, 1, "draft", drags=2, seconds=3.0)
    accepted = edit(project, done, 2, parent=draft, drags=1, seconds=0.5)
    append_revision(project, Edit(begun, triangle(0), "editor", "draft", drags=9))
    assert [(e.image_id, e.drags, e.seconds) for e in effort_since(project, 0)] == [(done, 3, 3.5)]
    assert effort_since(project, accepted.created_at + 1) == []
    assert latest_accepted(project, 5) == [accepted.id]
    remove_images(project, [done])
    assert latest_accepted(project, 5) == []


STATES = st.sampled_from(["draft", "accepted", "withdrawn", "removed"])


@given(st.lists(st.tuples(st.sampled_from("xy"), STATES), max_size=10))
def test_any_sequence_of_edits_agrees_with_a_dictionary(tmp_path_factory, steps):
    with closing(open_project(tmp_path_factory.mktemp("project"))) as project:
        save_scheme(project, SCHEME)
        (image,) = add_named(project, "a.jpg")
        heads, labels = {}, {}
        for number, (key, state) in enumerate(steps):
            append_revision(project, Edit(image, triangle(number), "editor", state, key))
            heads[key] = state
            if state != "draft":
                labels[key] = number if state == "accepted" else None
        expected = [labels[key] for key in heads if labels.get(key) is not None]
        begun = any(state != "removed" for state in heads.values())
        assert label_corners(project) == expected
        status = "labelled" if expected else "draft" if begun else "unlabelled"
        assert get_image(project, image).status == status
        assert len(image_history(project, image)) == len(steps)
