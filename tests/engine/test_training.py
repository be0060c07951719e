from dataclasses import replace

import numpy as np
import pytest

from shapewright.engine import Scheme, ShapewrightError, read_image, train
from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.training_set import prepare
from shapewright.engine.inference import infer_scheme
from shapewright.engine.records import no_progress
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.training import train_and_validate
from tests.engine.leaves import draw_leaf


def changed(sample, index, value):
    points = sample.points.copy()
    points[index] = value
    return replace(sample, points=points)


def test_the_same_seed_gives_the_same_model_and_another_seed_another(leaves, leaf_model):
    image = read_image(leaves[0].path)
    assert np.array_equal(train(leaves).fit(image).points, leaf_model.fit(image).points)
    assert not np.array_equal(train(leaves, seed=1).fit(image).points, leaf_model.fit(image).points)


def test_held_out_error_foretells_the_error_on_new_people(face_training, known_faces, new_faces):
    summary = face_training.model.summary
    assert (summary.held_out_by, sorted(face_training.held_out)) == ("person", list(range(32)))
    new = evaluate(face_training.model, new_faces).mean_error
    assert evaluate(face_training.model, known_faces).mean_error < summary.held_out_error
    assert 0.9 * new < summary.held_out_error < 1.5 * new


def test_a_held_out_fit_never_saw_its_own_label(leaves):
    odd = changed(leaves[1], 2, leaves[1].points[2] + (0, -9))
    training = train_and_validate([odd, *leaves[2:6]])
    seen = training.model.fit(read_image(odd.path)).points[2]
    assert np.linalg.norm(seen - odd.points[2]) < 6
    assert np.linalg.norm(training.held_out[0].points[2] - leaves[1].points[2]) < 2


def test_no_person_is_in_two_folds(known_faces):
    data = prepare(known_faces, 64, False, no_progress)
    assert len(set(zip((face.person for face in known_faces), data.folds, strict=True))) == 16
    assert data.n_folds == 4


def test_a_point_absent_in_a_third_of_the_images_is_still_learned(leaves):
    model = train([changed(leaf, 2, np.nan) if i < 3 else leaf for i, leaf in enumerate(leaves)])
    image, truth = draw_leaf(np.random.default_rng(7))
    assert np.linalg.norm(model.fit(image).points[2] - truth[2]) < 2


def test_the_accurate_preset_trains(leaves):
    image, truth = draw_leaf(np.random.default_rng(7))
    fit = train(leaves, preset="accurate", effort=0.3).fit(image)
    assert np.linalg.norm(fit.points - truth, axis=1).mean() < 1.5


def test_bad_samples_are_named_and_the_rest_train(known_faces, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(known_faces[0].path.read_bytes()[:2000])
    face = known_faces[0]
    bad = [
        replace(face, name="cut", path=tmp_path / "cut.jpg"),
        replace(face, name="lost", path=None),
        replace(face, name="empty", points=np.full((68, 2), np.nan)),
        replace(face, name="outside", points=face.points + 5000),
        replace(face, name="exchanged", points=face.points[list(IBUG_68.mirror)]),
    ]
    training = train_and_validate([*bad, *known_faces[:6]], effort=0.1)
    causes = {problem.source: problem.cause for problem in training.problems}
    assert training.model.summary.n_samples == 6
    assert "damaged" in causes["cut"]
    assert "missing" in causes["lost"]
    assert "two distinct points" in causes["empty"]
    assert "outside the image" in causes["outside"]
    assert "left and right" in causes["exchanged"]


def test_progress_rises_to_one_and_raising_from_it_cancels(leaves):
    told = []
    train(leaves, effort=0.1, progress=lambda done, step: told.append(done))
    assert told == sorted(told)
    assert told[-1] == 1

    def cancel(done, step):
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(leaves, progress=cancel)


def test_faces_and_their_symmetry_are_recognized_in_an_unknown_scheme(known_faces):
    some = [36, 39, 42, 45, 30, 48, 54, 8]
    unknown = [replace(f, points=f.points[some], scheme=Scheme.numbered(8)) for f in known_faces]
    scheme = infer_scheme(unknown)
    assert (scheme.is_face, scheme.mirror) == (True, (3, 2, 1, 0, 4, 6, 5, 7))


def test_mistakes_are_refused_with_the_remedy(leaves, known_faces):
    for samples, settings, message in [
        ([], {}, "at least 3 labelled images, and has 0"),
        (leaves[:2], {}, "Label 1 more"),
        ([leaves[0]] * 5, {}, "Label 2 more"),
        ([*leaves, known_faces[0]], {}, "7 to 68"),
        ([changed(leaf, 2, np.nan) for leaf in leaves], {}, "cannot be learned: 3"),
        (leaves, {"method": "magic"}, "cascade, template, aam, objective"),
        (leaves, {"preset": "fast"}, "default, accurate"),
        (leaves, {"color_transfer": None}, "no option 'color_transfer'"),
        (leaves, {"seed": -1}, "from 0 up"),
    ]:
        with pytest.raises(ShapewrightError, match=message):
            train(samples, **settings)


def test_a_mirror_map_that_is_not_its_own_inverse_is_refused():
    with pytest.raises(ShapewrightError, match="a mirrors to b, but b mirrors to c"):
        Scheme("three", ("a", "b", "c"), mirror=(1, 2, 0))
