from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from shapewright.engine import ShapewrightError, load_model, read_dataset, read_image
from shapewright.engine.color.spaces import SPACE_LABELS
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.images import encode_image
from shapewright.engine.recognition import experiment as experiments
from shapewright.engine.recognition.classifiers import CLASSIFIERS, learn_classifier
from shapewright.engine.recognition.eigenfaces import learn_eigenfaces
from shapewright.engine.recognition.experiment import run_experiment
from shapewright.engine.recognition.photos import read_photos
from shapewright.engine.recognition.pipeline import Pipeline, paper_pipeline
from shapewright.engine.recognition.protocols import plan_folds
from shapewright.engine.recognition.recognizer import load_recognizer, train_recognizer
from shapewright.engine.shape.wireframe import built_in_wireframe
from shapewright.engine.shape.wireframe_correspondence import known_correspondence
from shapewright.engine.shape.wireframe_fit import Rig
from shapewright.sample_data import write_faces
from tests.engine.test_normalization import RIG


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("people"), people=8, per_person=4, size=(200, 200))


@pytest.fixture(scope="module")
def photos(samples):
    return read_photos(samples)


def accuracies(photos, *pipelines, rig=RIG):
    outcomes = run_experiment(photos, pipelines, plan_folds(photos), rig).outcomes
    return [outcome.measures.accuracy for outcome in outcomes]


def clusters(people):
    rng = np.random.default_rng(0)
    owners = np.arange(12 * people) % people
    features = 3 * rng.normal(size=(people, 30))[owners] + rng.normal(size=(len(owners), 30))
    return features.astype(np.float32), owners


def test_eigenfaces_are_the_covariances_eigenvectors_and_rebuild_a_face():
    features, _ = clusters(5)
    basis = learn_eigenfaces(features, 30)
    values, vectors = np.linalg.eigh(np.cov(features.T))
    assert np.abs(basis.components[:3] @ vectors[:, :-4:-1]) == pytest.approx(np.eye(3), abs=1e-3)
    assert basis.shares == pytest.approx(values[::-1] / values.sum(), abs=1e-4)
    assert basis.reconstruct(features[0], 30) == pytest.approx(features[0], abs=1e-3)
    assert basis.reconstruct(features[0], 0) == pytest.approx(features.mean(axis=0), abs=1e-4)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("people", [2, 5])
def test_each_classifier_separates_clear_clusters(name, people):
    features, owners = clusters(people)
    classifier = learn_classifier(name, features[people * 3 :], owners[people * 3 :])
    answers = classifier.scores(features[: people * 3]).argmax(axis=1)
    assert (answers == owners[: people * 3]).mean() > 0.85


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("tree", DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)),
        ("nearest", KNeighborsClassifier(1, metric="cosine")),
    ],
)
def test_the_stored_arrays_answer_as_scikit_learn_does(name, oracle):
    features, probes = np.random.default_rng(1).normal(size=(2, 60, 12)).astype(np.float32)
    owners, pca = np.arange(60) % 4, PCA(8).fit(features)
    expected = oracle.fit(pca.transform(features), owners).predict(pca.transform(probes))
    answers = learn_classifier(name, features, owners, 8).scores(probes).argmax(axis=1)
    assert (answers == expected).all()


def test_true_labels_are_recognized_and_shuffled_ones_give_chance(photos):
    assert accuracies(photos, Pipeline())[0] > 0.9
    rng, shuffled = np.random.default_rng(0), []
    for _ in range(4):
        people = rng.permutation([photo.person for photo in photos]).tolist()
        mixed = [
            replace(p, person=who, session=None) for p, who in zip(photos, people, strict=True)
        ]
        shuffled.append(accuracies(mixed, Pipeline(), paper_pipeline("3d")))
    assert np.mean(shuffled, axis=0) == pytest.approx([1 / 8] * 2, abs=0.09)


def test_copies_of_a_photo_cannot_raise_the_accuracy(samples, tmp_path):
    """Labels mean nothing here, so only a photo's own copy could give its label away."""
    twins = []
    for index, sample in enumerate(samples):
        copy = tmp_path / f"{index}.png"
        copy.write_bytes(encode_image(read_image(sample.path), ".png"))
        sample = replace(sample, person=sample.session, session=None)
        twins += [sample, replace(sample, path=copy, name=copy.name)]
    assert accuracies(read_photos(twins), Pipeline("crop", "nearest"))[0] < 0.5


def test_the_mean_shape_and_the_color_axes_never_see_a_test_photo(photos, monkeypatch):
    seen, learn = [], experiments.learn_encoder
    monkeypatch.setattr(experiments, "learn_encoder", lambda *a: seen.append(a[1]) or learn(*a))
    plan = plan_folds(photos)
    run_experiment(photos, [Pipeline("2d"), Pipeline("crop", color="klt", features="pixels")], plan)
    assert seen == [[photos[index].face for index in train] for train, _ in plan.folds] * 2


@pytest.mark.parametrize("color", SPACE_LABELS)
def test_every_color_space_recognizes_with_both_kinds_of_feature(photos, color):
    pipelines = Pipeline(color=color), Pipeline(color=color, features="pixels")
    assert min(accuracies(photos[:16], *pipelines)) > 0.55


def test_a_failed_fit_is_named_and_is_a_miss(samples, tmp_path):
    blank = tmp_path / "blank.png"
    blank.write_bytes(encode_image(np.full((80, 80, 3), 90, np.uint8), ".png"))
    failing = replace(samples[0], path=blank, name="blank.png", points=np.empty((0, 2)))
    photos = read_photos([failing, *samples[1:12]], starter_model())
    result = run_experiment(photos, [Pipeline()], plan_folds(photos), RIG)
    assert [problem.source for problem in result.failed] == ["blank.png"]
    measures = result.outcomes[0].measures
    assert len(measures.right) == 12
    assert not measures.right[result.tested.tolist().index(0)]


def test_each_mistake_points_at_a_training_photo_of_the_answer(photos):
    result = run_experiment(photos, [paper_pipeline("crop")], plan_folds(photos))
    (outcome,) = result.outcomes
    wrong = np.flatnonzero(~outcome.measures.right)
    assert len(wrong) > 5
    for row in wrong:
        lookalike = photos[outcome.lookalikes[row]]
        assert lookalike.person == result.people[outcome.measures.answer[row]]
        assert lookalike.session != photos[result.tested[row]].session


def test_a_recognizer_names_its_people_and_turns_strangers_away(samples, photos):
    enrolled = [photo for photo in photos[:24] if photo.session != "1"]
    recognizer = train_recognizer(enrolled, Pipeline(), starter_model(), RIG)
    answers = [recognizer.identify(read_image(sample.path)).person for sample in samples[::4]]
    assert sum(a == s.person for a, s in zip(answers, samples[:24:4], strict=False)) >= 5
    assert answers[6:] == [None, None]
    nothing = recognizer.identify(np.zeros((90, 90, 3), np.uint8))
    assert (nothing.person, nothing.candidates, nothing.fit.ok) == (None, (), False)


@pytest.mark.parametrize(
    "pipeline",
    [Pipeline(), Pipeline("2d", "lda", color="klt", warp="spline"), paper_pipeline("crop")],
    ids=lambda pipeline: pipeline.title,
)
def test_a_saved_recognizer_answers_the_same(pipeline, samples, photos, tmp_path):
    recognizer = train_recognizer(photos[:12], pipeline, starter_model(), RIG)
    recognizer.save(tmp_path / "people.npz")
    loaded, image = load_recognizer(tmp_path / "people.npz"), read_image(samples[5].path)
    assert loaded.identify(image).candidates == recognizer.identify(image).candidates
    assert (loaded.pipeline, loaded.threshold) == (pipeline, recognizer.threshold)
    with pytest.raises(ShapewrightError):
        load_model(tmp_path / "people.npz")


def test_a_landmark_model_is_no_recognizer(tmp_path):
    starter_model().save(tmp_path / "model.npz")
    with pytest.raises(ShapewrightError, match="holds no recognizer"):
        load_recognizer(tmp_path / "model.npz")


def test_the_default_pipeline_reaches_99_percent_on_imm(shared):
    faces = read_dataset(shared / "data" / "imm")
    photos = read_photos([replace(s, person=s.name[:2], session=s.name[3]) for s in faces])
    rig = Rig(built_in_wireframe(), known_correspondence(faces[0].scheme, built_in_wireframe()))
    assert accuracies(photos, Pipeline(), rig=rig)[0] >= 0.99
