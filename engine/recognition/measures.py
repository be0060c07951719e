"""Identification and verification measures, from each test photo's score for each person."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import roc_curve

from shapewright.engine.records import Array

NO_ANSWER = -1
_Z_95 = 1.959964
_ROC_POINTS = 200


@dataclass(frozen=True, eq=False)
class Measures:
    """People are numbers. The first four arrays have one entry for each test photo."""

    n_people: int
    truth: Array
    answer: Array
    """`NO_ANSWER` where the fit failed."""
    rank: Array
    """The right person's place among the scores, from 1; past the last if they got no score."""
    top_score: Array
    false_accepts: Array
    true_accepts: Array
    """The ROC: shares of all claims to be someone else, and of all claims to be oneself."""
    equal_error_rate: float

    @classmethod
    def of(cls, scores: Array, truth: Array) -> Self:
        """`scores` is `(photos, people)`, and NaN where there is no face or no such person."""
        filled = np.where(np.isnan(scores), -np.inf, scores)
        is_own = np.arange(scores.shape[1]) == truth[:, None]
        own = filled[is_own]
        answer = np.where(np.isnan(scores).all(axis=1), NO_ANSWER, filled.argmax(axis=1))
        earlier = np.arange(scores.shape[1]) < truth[:, None]
        ahead = (filled > own[:, None]) | ((filled == own[:, None]) & earlier)
        rank = np.where(np.isfinite(own), ahead.sum(axis=1), scores.shape[1]) + 1
        roc = _verification(own, scores[~is_own & ~np.isnan(scores)])
        return cls(scores.shape[1], truth, answer, rank, filled.max(axis=1), *roc)

    @property
    def right(self) -> Array:
        return self.answer == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, widened as far as one person's photos fail together."""
        share, count = self.accuracy, float(len(self.truth))
        spread = (np.bincount(self.truth, self.right - share) ** 2).sum() / count**2
        if spread > share * (1 - share) / count:
            count = share * (1 - share) / spread
        prior = _Z_95**2 / count
        middle = (share + prior / 2) / (1 + prior)
        half = _Z_95 * np.sqrt((share * (1 - share) + prior / 4) / count) / (1 + prior)
        return max(float(middle - half), 0.0), min(float(middle + half), 1.0)

    def rank_curve(self) -> Array:
        """The share of photos whose person is among the first 1, 2, … answers."""
        counts = np.bincount(self.rank, minlength=self.n_people + 2)[1:-1]
        return np.cumsum(counts) / len(self.rank)

    def confusion(self) -> Array:
        """Photos by true person (rows) and answer. The extra last column is for no answer."""
        counts = np.zeros((self.n_people, self.n_people + 1), int)
        np.add.at(counts, (self.truth, self.answer), 1)
        return counts

    def rates(self) -> tuple[Array, Array]:
        """Each person's true and false positive rate (Figure 7); NaN with no such photo."""
        counts = self.confusion()
        hits, own = np.diagonal(counts), counts.sum(axis=1)
        with np.errstate(invalid="ignore"):
            return hits / own, (counts.sum(axis=0)[:-1] - hits) / (own.sum() - own)


def _verification(genuine: Array, impostor: Array) -> tuple[Array, Array, float]:
    scored = genuine[np.isfinite(genuine)]
    if not len(scored) or not len(impostor):
        return np.array([0.0, 1.0]), np.zeros(2), 1.0
    claims = np.r_[np.ones(len(scored), bool), np.zeros(len(impostor), bool)]
    false, true, _ = roc_curve(claims, np.r_[scored, impostor])
    # A photo without a score is turned away at every threshold.
    true = true * len(scored) / len(genuine)
    equal = float(np.interp(0, false + true - 1, false))
    steps = np.geomspace(1 / len(impostor), 1, _ROC_POINTS)
    return steps, true[np.searchsorted(false, steps + 1e-12, side="right") - 1], equal
