import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm
from sklearn.metrics import confusion_matrix, top_k_accuracy_score

from shapewright.engine import ShapewrightError
from shapewright.engine.recognition.measures import NO_ANSWER, Measures
from shapewright.engine.recognition.photos import Photo
from shapewright.engine.recognition.protocols import plan_folds


def photos_of(*rows):
    """Each row is `person session split digest`, with `-` for none."""
    cells = ([None if cell == "-" else cell for cell in row.split()] for row in rows)
    return [Photo(f"{i}.jpg", *row[:3], row[3] or f"own {i}") for i, row in enumerate(cells)]


row = st.tuples(*map(st.sampled_from, ("abcd", "12345-", "-", "xy------"))).map(" ".join)


@given(st.lists(row, min_size=6, max_size=40), st.integers(2, 10), st.booleans())
def test_no_fold_splits_a_session_or_identical_photos(rows, folds, by_session):
    photos = photos_of(*rows)
    try:
        plan = plan_folds(photos, "sessions" if by_session else "random", folds)
    except ShapewrightError:
        assume(False)
    assert len(plan.folds) <= folds
    for train, test in plan.folds:
        assert sorted([*train, *test]) == list(range(len(photos)))
        assert not {photos[i].digest for i in train} & {photos[i].digest for i in test}
        learned = {(photos[i].person, photos[i].session) for i in train if photos[i].session}
        assert not (by_session and learned & {(photos[i].person, photos[i].session) for i in test})
        assert {photos[i].person for i in test} <= {photos[i].person for i in train}
    tested = np.concatenate([test for _, test in plan.folds]).tolist()
    named = {problem.source for problem in plan.untested}
    for index, photo in enumerate(photos):
        assert tested.count(index) == 1 or {photo.person, photo.name} & named


def test_shared_sessions_are_held_out_in_turn_and_random_folds_say_that_they_leak():
    photos = photos_of(*(f"{person} {session} - -" for person in "abc" for session in "112233"))
    plan = plan_folds(photos)
    assert [{photos[i].session for i in test} for _, test in plan.folds] == [{"1"}, {"2"}, {"3"}]
    assert not plan.leaks
    assert plan_folds(photos, "random").leaks


def test_people_with_one_photo_or_one_session_are_named():
    plan = plan_folds(photos_of("a 1 - -", "a 2 - -", "b 1 - -", "c 1 - -", "c 1 - -"))
    assert list(map(str, plan.untested)) == [
        "b: has only one photo, so is learned but never tested.",
        "c: has only 2 photos from one session, so is learned but never tested.",
    ]


def test_a_fixed_split_names_what_it_cannot_test():
    rows = ["a - train x", "b - train -", "a - test -", "a - test x", "c - test -", "a - - -"]
    plan = plan_folds(photos_of(*rows), "split")
    assert [side.tolist() for side in plan.folds[0]] == [[0, 1], [2]]
    assert [problem.source for problem in plan.untested] == ["3.jpg", "4.jpg", "5.jpg", "b"]


@pytest.mark.parametrize(
    ("rows", "protocol", "message"),
    [
        (["a 1 - -", "a 2 - -"], "sessions", "at least 2 people"),
        (["a 1 - -", "a 1 - -", "b 1 - -"], "sessions", "two sessions"),
        (["a - train -", "b - test -"], "split", "both the training and the test split"),
    ],
)
def test_a_plan_that_tests_nothing_is_refused(rows, protocol, message):
    with pytest.raises(ShapewrightError, match=message):
        plan_folds(photos_of(*rows), protocol)


def test_measures_agree_with_scikit_learn_and_with_theory():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 6, 4000)
    scores = rng.normal(size=(4000, 6)) + 2 * np.eye(6)[truth]
    measures = Measures.of(scores, truth)
    ranks = [top_k_accuracy_score(truth, scores, k=k) for k in range(1, 6)]
    assert measures.rank_curve() == pytest.approx([*ranks, 1])
    counts = confusion_matrix(truth, scores.argmax(axis=1))
    assert (measures.confusion()[:, :-1] == counts).all()
    true, false = measures.rates()
    assert true[2] == counts[2, 2] / (truth == 2).sum()
    assert false[2] == (scores.argmax(axis=1)[truth != 2] == 2).mean()
    assert measures.equal_error_rate == pytest.approx(norm.sf(1), abs=0.01)
    at_one_percent = np.interp(0.01, measures.false_accepts, measures.true_accepts)
    assert at_one_percent == pytest.approx(norm.sf(norm.isf(0.01) - 2), abs=0.03)


def test_the_interval_is_wilsons_until_one_persons_photos_fail_together():
    truth = np.arange(100) // 10

    def interval(wrong):
        return Measures.of(np.eye(10)[(truth + wrong) % 10], truth).interval

    wilson = binomtest(90, 100).proportion_ci(method="wilson")
    assert interval(np.arange(100) % 10 == 0) == pytest.approx((wilson.low, wilson.high))
    assert interval(truth == 0)[0] < wilson.low - 0.15


def test_a_photo_without_scores_is_a_miss_at_every_rank_and_threshold():
    measures = Measures.of(np.array([[1, 0], [0, 1], [1, 0], [np.nan] * 2]), np.array([0, 1, 0, 0]))
    assert measures.answer[-1] == NO_ANSWER
    assert measures.rank_curve().tolist() == [0.75, 0.75]
    assert measures.confusion().tolist() == [[2, 0, 1], [0, 1, 0]]
    assert measures.true_accepts.max() == 0.75
    assert measures.equal_error_rate == pytest.approx(0.25)
