from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from shapewright.engine import Sample, Scheme, ShapewrightError, load_model, read_image, train
from shapewright.engine.color import relight
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.appearance.fitter import Stop
from shapewright.engine.fitting.appearance.regression import ridge_without_each_fold
from shapewright.engine.shape.procrustes import align, bounding_box
from shapewright.sample_data import write_faces

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("faces"), people=20, per_person=1)


@pytest.fixture(scope="module")
def models(faces):
    return {method: train(faces[:16], method) for method in ("template", "aam")}


@pytest.fixture(params=["template", "aam"])
def model(request, models):
    return models[request.param]


@pytest.fixture(scope="module")
def unseen(faces):
    return [(read_image(face.path), face.points) for face in faces[16:]]


def error(model, points, truth):
    return np.mean(point_errors(points, truth, model.scheme))


def start_near(model, truth):
    return align(model.placement.reference, truth) + 0.05 * np.ptp(truth, axis=0)


def mean_error(model, unseen, change=lambda image: image):
    fits = [model.fit(change(image), start=start_near(model, truth)) for image, truth in unseen]
    return np.mean([error(model, f.points, t) for f, (_, t) in zip(fits, unseen, strict=True)])


def test_unseen_faces_are_found_and_fitted(model, unseen):
    before = np.mean([error(model, start_near(model, truth), truth) for _, truth in unseen])
    fits = [(model.fit(image), truth) for image, truth in unseen]
    assert all(fit.ok for fit, _ in fits)
    assert np.mean([error(model, fit.points, truth) for fit, truth in fits]) < before / 2


def test_adapting_colors_withstands_a_cast_that_defeats_a_plain_template(faces, models, unseen):
    def cast(image):
        return relight(image, "daylight", "horizon")

    adapted, plain = models["template"], train(faces[:16], "template", color_transfer=None)
    assert mean_error(adapted, unseen, cast) < 1.3 * mean_error(adapted, unseen)
    assert mean_error(adapted, unseen, cast) < 0.7 * mean_error(plain, unseen, cast)


def test_the_adapted_template_takes_the_photos_mean_color(models, unseen):
    image, truth = unseen[0]
    last = models["template"].fitter.descend(relight(image // 2, "horizon", "daylight"), truth)[-1]
    hull, reading = last.texture.hull, last.readings[-1]
    wanted = reading.texture[hull].mean(axis=0)
    np.testing.assert_allclose(reading.template[hull].mean(axis=0), wanted, atol=1.5)
    assert np.abs(last.texture.template[hull].mean(axis=0) - wanted).max() > 15


def test_after_its_first_step_a_level_only_lowers_the_error(model, unseen):
    descents = [d for image, t in unseen for d in model.fitter.descend(image, start_near(model, t))]
    changes = np.concatenate([np.diff([r.error for r in d.readings[1:]]) for d in descents])
    assert len(changes) > 0
    assert (changes < 0).all()
    assert Stop.NO_GAIN in {descent.stop for descent in descents}


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (240, 320)])
def test_a_flat_photo_fails_without_nan(model, level, size):
    fit = model.fit(np.full((*size, 3), level, np.uint8), (0, 0, 150, 150))
    assert not fit.ok
    assert np.isfinite([*fit.stages.ravel(), *fit.uncertainty, fit.score]).all()


def test_gray_dim_and_saturated_photos_still_fit(model, unseen):
    usual = mean_error(model, unseen)
    for change in (
        lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
        lambda image: image // 5,
        lambda image: image | np.array([255, 0, 0], np.uint8),
    ):
        assert mean_error(model, unseen, change) < 1.8 * usual


def test_a_face_partly_outside_fits_on_what_is_visible(model, unseen):
    errors = []
    for image, truth in unseen:
        left, _, width, _ = bounding_box(truth)
        edge = int(left + 0.25 * width)
        fit = model.fit(image[:, edge:], start=start_near(model, truth) - (edge, 0))
        assert fit.ok
        errors += [*point_errors(fit.points, truth - (edge, 0), model.scheme)[truth[:, 0] > edge]]
    assert np.mean(errors) < 1.6 * mean_error(model, unseen)


def test_a_start_outside_the_photo_fails_and_says_why(model, unseen):
    image, truth = unseen[0]
    assert model.fitter.descend(image, truth + 5000)[-1].stop is Stop.OUTSIDE
    assert not model.fit(image, start=truth + 5000).ok


def test_the_fit_follows_a_photo_that_is_larger_and_turned(model, unseen):
    image, truth = unseen[0]
    fit = model.fit(image, start=start_near(model, truth))
    large = np.rot90(cv2.resize(image, None, fx=6, fy=6))

    def moved(points):
        x, y = ((points + 0.5) * 6 - 0.5).T
        return np.c_[y, large.shape[0] - 1 - x]

    other = model.fit(large, start=moved(start_near(model, truth)))
    assert error(model, other.points, moved(fit.points)) < 1.5


def test_a_saved_model_fits_the_same(model, unseen, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded, image = load_model(tmp_path / "model.npz"), unseen[0][0]
    np.testing.assert_array_equal(loaded.fit(image).points, model.fit(image).points)


def test_every_option_together(faces, unseen):
    options = {"color_transfer": "lalphabeta", "reach": 5, "distance": "mahalanobis"}
    model = train(faces[:16], "template", gray=True, warp="spline", template_sample=2, **options)
    texture = model.fitter.levels[-1].texture
    assert texture.coloring.local
    assert np.ptp(texture.template, axis=1).max() < 1e-3
    assert (texture.warp.matrix[texture.hull] != 0).mean() > 0.9
    own = model.fitter.portrait.warp.texture(read_image(faces[2].path), faces[2].points)
    shown = model.fitter.portrait.template[model.fitter.portrait.warp.mask]
    assert np.abs(shown - own).mean() < 6
    before = np.mean([error(model, start_near(model, truth), truth) for _, truth in unseen])
    assert mean_error(model, unseen) < 0.6 * before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color_transfer": "klt"}, "cannot be transferred in 'klt'"),
        ({"warp": "cubic"}, "no warp 'cubic'"),
        ({"reach": 0}, "above 0"),
        ({"reach": float("nan")}, "above 0"),
        ({"distance": "city"}, "no color distance"),
        ({"color_transfer": None, "local": True}, "needs a color space"),
        ({"template_sample": 9}, "cannot be the template"),
    ],
)
def test_a_wrong_option_is_named(faces, options, message):
    with pytest.raises(ShapewrightError, match=message):
        train(faces[:3], "aam", **options)


def test_two_points_on_identical_gray_photos_train(tmp_path):
    picture = cv2.line(np.zeros((80, 120), np.uint8), (30, 40), (90, 40), 255, 7)
    ends = Sample(None, np.array([[30.0, 40], [90, 40]]), Scheme.numbered(2))
    samples = [replace(ends, path=tmp_path / f"{number}.png") for number in range(3)]
    for sample in samples:
        cv2.imwrite(str(sample.path), picture)
    fit = train(samples, "aam").fit(picture, start=ends.points - (4, 3))
    np.testing.assert_allclose(fit.points, ends.points, atol=2)


def test_each_folds_regressor_is_scikit_learns_without_that_fold():
    rng = np.random.default_rng(0)
    inputs, targets, folds = rng.normal(size=(60, 9)), rng.normal(size=(60, 2)), np.arange(60) % 3
    for fold, solution in enumerate(ridge_without_each_fold(inputs, targets, folds, 0.1), -1):
        kept = folds != fold
        oracle = Ridge(0.1 * kept.sum(), fit_intercept=False).fit(inputs[kept], targets[kept])
        np.testing.assert_allclose(solution, oracle.coef_.T)
