"""Which of several methods did best on the same cases, and whether its lead could be chance."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import permutation_test

from shapewright.engine.records import Array

LEVEL = 0.05


@dataclass(frozen=True)
class Ranking:
    """Methods are rows of the losses, and come by rising mean loss."""

    best: int
    tied: tuple[int, ...]
    """With the same mean as the best, and not tested."""
    beaten: tuple[int, ...]
    """Worse than the best by more than chance."""
    undecided: tuple[int, ...]


def rank(losses: Array, groups: Array) -> Ranking:
    """From `(methods, m)` losses, and the number of the person that each of the cases shows.

    The best is tested against each other method by flipping the sign of whole people's differences,
    since one person's photos go together. Holm's correction allows for the number of tests.
    """
    means = losses.mean(axis=1)
    best, *rest = np.argsort(means, kind="stable").tolist()
    others = [index for index in rest if means[index] > means[best]]
    chances = np.array([_chance(np.bincount(groups, losses[i] - losses[best])) for i in others])
    order = np.argsort(chances, kind="stable")
    passed = np.logical_and.accumulate(chances[order] * np.arange(len(others), 0, -1) < LEVEL)
    beaten = {others[index] for index in order[passed]}
    return Ranking(
        best,
        tuple(index for index in rest if index not in others),
        tuple(index for index in others if index in beaten),
        tuple(index for index in others if index not in beaten),
    )


def _chance(differences: Array) -> float:
    """The two-sided p-value. It is exact up to 13 people who differ."""
    differing = differences[differences != 0]
    if len(differing) < 2:
        return 1.0
    test = permutation_test((differing,), np.sum, permutation_type="samples", random_state=0)
    return float(test.pvalue)
