import numpy as np
import pytest

from shapewright.engine.ranking import Ranking, rank


def misses(*counts, cases=40):
    return (np.arange(cases) < np.array(counts)[:, None]).astype(float)


@pytest.mark.parametrize(("count", "real"), [(0, False), (1, False), (5, False), (6, True)])
def test_misses_of_different_people_follow_the_exact_sign_test(count, real):
    # 2 / 2**5 is above 0.05, and 2 / 2**6 below.
    assert rank(misses(0, count), np.arange(40)).beaten == ((1,) if real else ())


def test_one_persons_many_misses_prove_nothing():
    assert rank(misses(10, 0), np.arange(40) // 10) == Ranking(1, (), (), (0,))


def test_a_narrow_lead_does_not_survive_several_tests():
    assert rank(misses(6, 0, 6, 30), np.arange(40)) == Ranking(1, (), (3,), (0, 2))


def test_equal_methods_share_the_first_place():
    assert rank(misses(9, 0, 0), np.arange(40)) == Ranking(1, (2,), (0,), ())
