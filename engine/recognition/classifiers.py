"""Classifiers, learned by scikit-learn and kept as plain arrays.

People are numbered from 0 without gaps. Each classifier scores `(m, d)` features against all of
them, and the highest of the `(m, people)` scores is its answer.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.recognition.eigenfaces import Eigenfaces, learn_eigenfaces
from shapewright.engine.records import Array

CLASSIFIERS = {
    "ridge": "Ridge discriminant",
    "lda": "Fisherfaces (LDA)",
    "svm": "Linear SVM",
    "nearest": "Nearest neighbor",
    "tree": "Decision tree (CART)",
}
TREE_EIGENFACES, EIGENFACES = 50, 200
_RIDGE = 0.3
_SHRINKAGE = 0.1
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Array
    """`(d, k)`."""
    bias: Array

    def scores(self, features: Array) -> Array:
        return features @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Gallery:
    """A person's score is the cosine to the nearest of their vectors, after a projection."""

    projection: Linear
    vectors: Array
    """`(m, k)`, of length 1, sorted by person."""
    starts: Array
    """Each person's first row."""

    def scores(self, features: Array) -> Array:
        cosines = normalize(self.projection.scores(features)) @ self.vectors.T
        return np.maximum.reduceat(cosines, self.starts, axis=1)


@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree over eigenface weights. Node 0 is the root."""

    means: Gallery
    """A leaf only names a person, so the likeness to each person's mean ranks the others."""
    children: Array
    """`(nodes, 2)`: for a weight at most the threshold, and above it. −1 at a leaf."""
    eigenface: Array
    threshold: Array
    person: Array
    """The most frequent one among the `count` photos that reach each node."""
    count: Array

    def __post_init__(self) -> None:
        own = np.arange(len(self.children))[:, None]
        if ((self.children <= own) & (self.children != -1)).any():
            raise ValueError("a node of the tree leads back to an earlier one")

    def scores(self, features: Array) -> Array:
        weights, rows = self.means.projection.scores(features), np.arange(len(features))
        nodes = np.zeros(len(features), int)
        while (inner := self.children[nodes, 0] >= 0).any():
            above = weights[rows, self.eigenface[nodes]] > self.threshold[nodes]
            nodes = np.where(inner, self.children[nodes, above.astype(int)], nodes)
        scores = (self.means.scores(features) + 1) / 4.001
        scores[rows, self.person[nodes]] += 0.5
        return scores


Classifier = Linear | Gallery | Tree


def learn_classifier(
    name: str, features: Array, people: Array, eigenfaces: int | None = None, seed: int = 0
) -> Classifier:
    """`eigenfaces` is how many the classifier works on; the ridge takes the features whole."""
    if name == "ridge":
        return _ridge(features, people)
    count = eigenfaces or (TREE_EIGENFACES if name == "tree" else EIGENFACES)
    basis = learn_eigenfaces(features, count, seed)
    if name == "tree":
        return grow_tree(basis, features, people, seed)
    weights = basis.weights(features)
    if name == "nearest":
        return _gallery(_projection(basis), weights, people)
    if name == "svm":
        return _svm(basis, weights, people, seed)
    return _fisherfaces(basis, weights, people)


def grow_tree(basis: Eigenfaces, features: Array, people: Array, seed: int) -> Tree:
    """Splits by entropy, with two photos a leaf at least, as in Weka's J48. It is not pruned."""
    projection = _projection(basis)
    weights = projection.scores(features)
    learner = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=seed)
    with _many_people():
        tree = learner.fit(weights, people).tree_
    return Tree(
        _gallery(projection, _means(weights, people), np.unique(people)),
        np.c_[tree.children_left, tree.children_right],
        tree.feature.clip(0),
        tree.threshold,
        tree.value[:, 0].argmax(axis=1),
        tree.n_node_samples,
    )


def _ridge(features: Array, people: Array) -> Linear:
    """Regularized LDA in its least-squares form. Scores are 0 by chance, and 1 for a sure match."""
    count = people.max() + 1
    targets = (np.eye(count, dtype=np.float32)[people] * count - 1) / max(count - 1, 1)
    ridge = Ridge(_RIDGE * features.var(axis=0).sum() + 1e-3, solver="cholesky")
    ridge.fit(features, targets)
    return Linear(np.ascontiguousarray(ridge.coef_.reshape(count, -1).T), ridge.intercept_)


def _svm(basis: Eigenfaces, weights: Array, people: Array, seed: int) -> Linear:
    scale = 1 / (np.sqrt(weights.var(axis=0).sum()) + _TINY)
    with _many_people():
        svm = LinearSVC(dual=True, tol=0.01, random_state=seed).fit(scale * weights, people)
    # For two people it gives only the second one's side.
    sides = np.array([[-1], [1]]) if people.max() == 1 else np.eye(people.max() + 1)
    return _projection(basis, scale * (sides @ svm.coef_).T, sides @ svm.intercept_)


def _fisherfaces(basis: Eigenfaces, weights: Array, people: Array) -> Gallery:
    means = _means(weights, people)
    if np.abs(weights - means[people]).max() <= 1e-4 * np.abs(weights).max():
        raise ShapewrightError(
            "Fisherfaces need two different training photos of at least one person. "
            "Add photos, or choose another classifier."
        )
    with _many_people():
        lda = LinearDiscriminantAnalysis("eigen", _SHRINKAGE).fit(weights, people)
    # A cosine needs a few axes to tell strangers apart, however few people there are.
    axes = lda.scalings_[:, : max(people.max(), 10)]
    return _gallery(_projection(basis, axes), means @ axes, np.unique(people))


def _projection(basis: Eigenfaces, axes: Array | None = None, bias: Array | float = 0) -> Linear:
    weights = np.asarray(basis.components.T if axes is None else basis.components.T @ axes, "f4")
    return Linear(weights, np.asarray(bias - basis.mean @ weights, "f4"))


def _gallery(projection: Linear, vectors: Array, people: Array) -> Gallery:
    order = np.argsort(people, kind="stable")
    starts = np.unique(people[order], return_index=True)[1]
    return Gallery(projection, normalize(vectors[order]).astype(np.float32), starts)


def _means(vectors: Array, people: Array) -> Array:
    sums = np.zeros((people.max() + 1, vectors.shape[1]))
    np.add.at(sums, people, vectors)
    return sums / np.bincount(people)[:, None]


def _many_people() -> warnings.catch_warnings:
    """scikit-learn warns of classes with one or two samples, which are usual here."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
