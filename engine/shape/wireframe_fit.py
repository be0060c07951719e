"""Fitting a wireframe's pose, shape and expression to landmarks under a weak-perspective camera."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Points
from shapewright.engine.shape.head import Camera, Pose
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
        (a,), (b,) = similarity(self._tracks[:, 0, :2, 0], seen)
        seen = np.nan_to_num(seen)
        rotation = cv2.Rodrigues(np.array([0, 0, np.angle(a)]))[0]
        scale, shift = abs(a), np.array([b.real, b.imag])
        weights, noise = np.zeros(len(self.wireframe.units)), _FIRST_NOISE
        for _ in range(_MOST_ROUNDS):
            basis, trust = self._as_labelled(rotation, weights)
            trust *= present[:, None, None]
            turned = rotation @ basis
            places = turned @ np.r_[1, weights]
            missing = (seen - shift) / scale - places[:, :2]
            jacobian = (trust @ _jacobian(places, turned)).reshape(seen.size, -1)
            residual = (trust @ missing[..., None]).ravel()
            prior = noise**2 * self._precision
            step = np.linalg.solve(
                jacobian.T @ jacobian + np.diag(prior),
                jacobian.T @ residual - prior * np.r_[np.zeros(6), weights],
            )
            left = residual - jacobian @ step
            noise, before = (
                max(_LEAST_NOISE, _NOISE_IN_MISFITS * np.sqrt(left @ left / (2 * present.sum()))),
                noise,
            )
            rotation = cv2.Rodrigues(step[:3].clip(-0.5, 0.5))[0] @ rotation
            shift, weights = shift + scale * step[4:6], weights + step[6:]
            scale *= np.exp(step[3].clip(-0.5, 0.5))
            if np.abs(step[:3]).max() < _SETTLED_RADIANS and noise > 0.8 * before:
                break
        camera = Camera(Pose.from_rotation(rotation), scale, (shift[0], shift[1]))
        missing = (seen - shift) / scale - basis @ np.r_[1, weights] @ rotation[:2].T
        missing = (trust @ missing[..., None])[..., 0]
        vertices = self.wireframe.vertices(weights)
        pixels = scale * (vertices @ rotation[:2].T + self._bending @ missing) + shift
        misfit = float(np.linalg.norm(missing[present], axis=1).mean())
        return HeadFit(camera, weights, vertices, pixels, misfit)

    def _as_labelled(self, rotation: Array, weights: Array) -> tuple[Array, Array]:
        """Each landmark's `(3, 1 + u)` basis in this pose, and the `(2, 2)` trust in its label."""
        sliding, view = self._sliding, rotation[:2]
        along = self._outward[:, ::-1] * (1, -1) @ view[:, :2].T
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-12
        tracks = self._sliding_tracks @ np.r_[1, weights]
        reach = tracks @ (along[:, ::-1] * (-1, 1) @ view)[..., None]
        basis = self._tracks[:, 0].copy()
        basis[sliding] = self._tracks[sliding, reach[..., 0].argmax(axis=1)]
        trust = np.tile(np.eye(2), (len(basis), 1, 1))
        trust[sliding] -= (1 - _TRUST_ALONG_OUTLINE) * along[:, :, None] * along[:, None]
        return basis, trust

    @cached_property
    def _used(self) -> Array:
        return np.flatnonzero(np.isfinite(self.correspondence.places).all(axis=1))

    @cached_property
    def _sliding(self) -> Array:
        return np.flatnonzero(self.correspondence.slides[self._used])

    @cached_property
    def _outward(self) -> Points:
        """At each sliding point, the normal of the jaw line where it is nearest."""
        places, jaw = (
            self.correspondence.places[self._used[self._sliding]],
            self.wireframe.ibug[:17],
        )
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
