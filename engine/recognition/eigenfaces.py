"""Eigenfaces: the principal components of feature vectors (Riaz et al., §V)."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from shapewright.engine.records import Array


@dataclass(frozen=True, eq=False)
class Eigenfaces:
    mean: Array
    """`(d,)`."""
    components: Array
    """`(k, d)`, orthonormal, by falling variance."""
    shares: Array
    """`(k,)`: each one's share of the whole variance."""

    def weights(self, features: Array) -> Array:
        """w = Φᵀ(T − T̄). The paper's T = Σ wᵢΦᵢ leaves the mean out."""
        return (features - self.mean) @ self.components.T

    def reconstruct(self, features: Array, count: int) -> Array:
        return self.mean + self.weights(features)[..., :count] @ self.components[:count]


def learn_eigenfaces(features: Array, count: int, seed: int = 0) -> Eigenfaces:
    """The first `count` of `(m, d)` features, or as many as there are."""
    count = max(min(count, len(features) - 1, features.shape[1]), 1)
    exact = min(features.shape) < 3 * count
    pca = PCA(count, svd_solver="full" if exact else "randomized", random_state=seed)
    # Identical photos have no variance to take shares of.
    with np.errstate(invalid="ignore", divide="ignore"):
        pca.set_params(iterated_power=3).fit(features)
    return Eigenfaces(pca.mean_, pca.components_, np.nan_to_num(pca.explained_variance_ratio_))
