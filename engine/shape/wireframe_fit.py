"""Fitting a wireframe's pose, shape and expression to landmarks under a weak-perspective camera."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Points
from shapewright.engine.shape.head import Camera, Pose
from shapewright.engine.shape.head.mesh import JAW
from shapewright.engine.shape.procrustes import similarity
from shapewright.engine.shape.wireframe import Wireframe, anchor

MIN_POINTS = 5
# Lengths are millimeters. The rim is steep, so the first steps inward from it are short.
_TRACK = 24 * np.linspace(0, 1, 10) ** 2
_FACE_CENTER = np.array([0.0, 40.0])
_FIRST_NOISE, _LEAST_NOISE = 3.0, 0.15
# Neighboring labels err together, so the misfit understates their noise.
_NOISE_IN_MISFITS = 2.0
# People agree less on where along an outline a point lies than on where the outline is.
_TRUST_ALONG_OUTLINE = 0.3
_ACTION_SPREAD = 0.5
_MOST_ROUNDS = 12
_SETTLED_RADIANS = 0.004
_CORRECTION_REACH, _CORRECTION_NOISE = 12.0, 1.5


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Where a scheme's landmarks lie on a wireframe."""

    places: Points
    """`(n, 2)` millimeters, seen from the front; NaN for a landmark that is not on it."""
    slides: Array
    """`(n,)`: True on the face's outline, which moves over the cheek as the head turns."""


@dataclass(frozen=True, eq=False)
class HeadFit:
    camera: Camera
    weights: Array
    """Of the wireframe's units."""
    vertices: Array
    """`(v, 3)`, in the head's own axes."""
    pixels: Points
    """`(v, 2)`: the vertices in the image, bent a little further toward the landmarks."""
    misfit: float
    """The mean distance in millimeters from the landmarks, before that bending."""


@dataclass(frozen=True, eq=False)
class _Guess:
    rotation: Array
    scale: float
    shift: Array
    terms: Array
    """1 for the mean, then the weight of each unit."""
    noise: float


@dataclass(frozen=True, eq=False)
class Rig:
    """A wireframe, ready to be fitted to one scheme's landmarks."""

    wireframe: Wireframe
    correspondence: Correspondence

    def __post_init__(self) -> None:
        if len(self._used) < MIN_POINTS:
            raise ShapewrightError(
                f"Only {len(self._used)} landmarks have a place on the wireframe, and a 3D fit "
                f"needs {MIN_POINTS}. Give more of them one, or use the 2D normalization."
            )

    def fit(self, points: Points) -> HeadFit:
        """The most probable head, by Gauss–Newton steps. Absent points are skipped."""
        seen = points[self._used]
        present = np.isfinite(seen.sum(axis=1))
        if present.sum() < MIN_POINTS or not np.ptp(seen[present], axis=0).all():
            raise ShapewrightError(f"A 3D fit needs {MIN_POINTS} placed landmarks. Label more.")
        guess = self._first_guess(seen)
        seen = np.where(present[:, None], seen, 0)
        for _ in range(_MOST_ROUNDS):
            basis, trust = self._as_labelled(guess, present)
            before, guess = guess, self._improved(guess, basis, trust, seen)
            turned = np.abs(guess.rotation - before.rotation).max()
            if turned < _SETTLED_RADIANS and guess.noise > 0.8 * before.noise:
                break
        view, weights = guess.rotation[:2].T, guess.terms[1:]
        missing = (seen - guess.shift) / guess.scale - basis @ guess.terms @ view
        missing = (trust @ missing[..., None])[..., 0]
        vertices = self.wireframe.vertices(weights)
        pixels = guess.scale * (vertices @ view + self._bending @ missing) + guess.shift
        misfit = float(np.linalg.norm(missing[present], axis=1).mean())
        x, y = guess.shift
        camera = Camera(Pose.from_rotation(guess.rotation), guess.scale, (x, y))
        return HeadFit(camera, weights, vertices, pixels, misfit)

    def _first_guess(self, seen: Points) -> _Guess:
        """The mean head, seen from the front."""
        (a,), (b,) = similarity(self._tracks[:, 0, :2, 0], seen)
        rotation = cv2.Rodrigues(np.array([0, 0, np.angle(a)]))[0]
        terms = np.eye(1, 1 + len(self.wireframe.units))[0]
        return _Guess(rotation, abs(a), np.array([b.real, b.imag]), terms, _FIRST_NOISE)

    def _as_labelled(self, guess: _Guess, present: Array) -> tuple[Array, Array]:
        """Each landmark's `(3, 1 + u)` basis in this pose, and the `(2, 2)` trust in its label."""
        sliding, view = self._sliding, guess.rotation[:2]
        along = self._outward[:, ::-1] * (1, -1) @ view[:, :2].T
        along /= np.hypot(*along.T)[:, None] + 1e-12
        tracks = self._sliding_tracks @ guess.terms
        reach = tracks @ (along[:, ::-1] * (-1, 1) @ view)[..., None]
        basis = self._tracks[:, 0].copy()
        basis[sliding] = self._sliding_tracks[np.arange(len(sliding)), reach[..., 0].argmax(axis=1)]
        doubt = np.zeros((len(basis), 2, 2))
        doubt[sliding] = (1 - _TRUST_ALONG_OUTLINE) * along[:, :, None] * along[:, None]
        return basis, (np.eye(2) - doubt) * present[:, None, None]

    def _improved(self, guess: _Guess, basis: Array, trust: Array, seen: Points) -> _Guess:
        turned = guess.rotation @ basis
        places = turned @ guess.terms
        missing = (seen - guess.shift) / guess.scale - places[:, :2]
        jacobian = (trust @ _jacobian(places, turned)).reshape(seen.size, -1)
        residual = (trust @ missing[..., None]).ravel()
        prior, pull = guess.noise**2 * self._precision, jacobian.T @ residual
        pull[6:] -= prior[6:] * guess.terms[1:]
        step = np.linalg.solve(jacobian.T @ jacobian + np.diag(prior), pull)
        left, (*turn, growth) = residual - jacobian @ step, step[:4].clip(-0.5, 0.5)
        misfit = np.sqrt(left @ left / (2 * np.count_nonzero(trust[:, 0, 0])))
        return _Guess(
            cv2.Rodrigues(np.array(turn))[0] @ guess.rotation,
            guess.scale * np.exp(growth),
            guess.shift + guess.scale * step[4:6],
            np.concatenate([[1], guess.terms[1:] + step[6:]]),
            max(_NOISE_IN_MISFITS * misfit, _LEAST_NOISE),
        )

    @cached_property
    def _used(self) -> Array:
        return np.flatnonzero(np.isfinite(self.correspondence.places).all(axis=1))

    @cached_property
    def _sliding(self) -> Array:
        return np.flatnonzero(self.correspondence.slides[self._used])

    @cached_property
    def _outward(self) -> Points:
        """At each sliding point, the normal of the jaw line where it is nearest."""
        places = self.correspondence.places[self._used[self._sliding]]
        jaw = self.wireframe.ibug[:JAW]
        closeness = 1 / (cdist(places, jaw) + 1) ** 4
        outward = closeness @ (np.gradient(jaw, axis=0)[:, ::-1] * (-1, 1))
        above = places[:, 1] < jaw[:, 1].min() - 10
        outward[above] = places[above] - _FACE_CENTER
        return outward / np.linalg.norm(outward, axis=1, keepdims=True)

    @cached_property
    def _tracks(self) -> Array:
        """`(n, k, 3, 1 + u)`: the mean and the units along the way that each landmark may slide."""
        places = np.repeat(self.correspondence.places[self._used, None], len(_TRACK), axis=1)
        places[self._sliding] -= _TRACK[:, None] * self._outward[:, None]
        basis = np.moveaxis(np.r_[self.wireframe.mean[None], self.wireframe.units], 0, -1)
        held = anchor(self.wireframe, places.reshape(-1, 2)).of(basis)
        return held.reshape(*places.shape[:2], *basis.shape[1:])

    @cached_property
    def _sliding_tracks(self) -> Array:
        return self._tracks[self._sliding]

    @cached_property
    def _precision(self) -> Array:
        shapes = self.wireframe.n_shape_units
        actions = len(self.wireframe.units) - shapes
        return np.r_[np.full(6, 1e-6), np.ones(shapes), np.full(actions, _ACTION_SPREAD**-2)]

    @cached_property
    def _bending(self) -> Array:
        """`(v, n)`: spreads what the units leave unexplained, as a Gaussian process would."""

        def alike(places: Array) -> Array:
            return np.exp(-cdist(places, landmarks, "sqeuclidean") / (2 * _CORRECTION_REACH**2))

        landmarks = self._tracks[:, 0, :, 0]
        known = alike(landmarks) + _CORRECTION_NOISE * np.eye(len(landmarks))
        return np.linalg.solve(known, alike(self.wireframe.mean).T).T


def _jacobian(places: Array, turned: Array) -> Array:
    """`(n, 2, 6 + u)`: by three small turns, the log of the scale, the shift, and the units."""
    x, y, z = places.T
    rigid = np.zeros((len(places), 2, 6))
    rigid[:, 0, 1], rigid[:, 0, 2], rigid[:, 1, 0], rigid[:, 1, 2] = z, -y, -z, x
    rigid[:, :, 3], rigid[:, :, 4:] = places[:, :2], np.eye(2)
    return np.concatenate([rigid, turned[:, :2, 1:]], axis=2)
