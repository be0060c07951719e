"""Why a fit is bad, and whether training again helped."""

from dataclasses import replace

import numpy as np
import pytest

from shapewright.db.labels import accepted_labels
from shapewright.db.models import current_model
from shapewright.engine.diagnosis import diagnose
from shapewright.engine.records import Fit, no_progress
from shapewright.workbench.tasks.held_out import held_out_of
from shapewright.workbench.tasks.improvement import Improvement, improvement
from shapewright.workbench.tasks.training import open_model, train_project
from tests.workbench.test_pages import words
from tests.workbench.test_review import relabel, swap_eye_and_mouth


def test_a_corrected_label_is_named_and_does_not_pass_for_a_better_model(trained, open_page):
    first, right = current_model(trained), swap_eye_and_mouth(trained)
    train_project(trained, no_progress)
    misled = current_model(trained)
    page = open_page("inspect", trained)
    row = held_out_of(trained, misled).image_ids.tolist().index(4)
    page.session_state[f"inspected {misled.id}"] = row
    assert "each lie where the other belongs" in words(page.run())
    relabel(trained, right)
    assert "label edited since" in words(page.run())
    change = improvement(trained, misled, first)
    assert change.names == tuple(label.sample.name for label in accepted_labels(trained))
    np.testing.assert_allclose(change.after, held_out_of(trained, first).object_errors, rtol=1e-3)
    assert change.before[row] < held_out_of(trained, misled).object_errors[row] - 1
    page = open_page("inspect", trained, **{"inspect tab": "Against another model"})
    assert f"changes by {(change.before - change.after).mean():+.3f}" in words(page)


def test_the_interval_is_students():
    change = Improvement(("a", "b", "c"), np.array([5.0, 5, 5]), np.array([4.0, 3, 2]))
    assert change.interval == pytest.approx((-2 - 4.303 / 3**0.5, -2 + 4.303 / 3**0.5), abs=1e-3)
    assert replace(change, after=change.before).interval == (0, 0)


def test_each_kind_of_bad_fit_gets_its_own_cause(trained):
    model = open_model(current_model(trained))
    usual = 500 * model.shape_model.mean

    def causes(points, label=usual, ok=True, off=50):
        fit = Fit(points, np.ones(68), ok, 0.9, np.array([label + off, points]))
        return " ".join(diagnose(model, fit, label))

    stray, slid, narrow = usual.copy(), usual.copy(), usual.copy()
    stray[8] += (0, 20)
    slid[1:16] += 0.3 * (usual[2:17] - usual[:15])
    narrow[45] = (usual[36] + usual[45]) / 2
    rare = 500 * model.shape_model.instance(np.array([0, 4.0]))
    assert causes(stray) == f"Half of the error is in “{model.scheme.point_names[8]}”."
    assert "outlines agree" in causes(slid)
    assert "50% of the usual" in causes(usual + 1, narrow)
    assert "along mode 2" in causes(rare + 1, rare)
    assert "did not recognize" in causes(stray, ok=False)
    assert "further from the label" in causes(usual + 5, off=1)
    assert causes(usual + np.random.default_rng(0).normal(0, 1, usual.shape)) == ""
