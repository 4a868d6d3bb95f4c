"""Least squares for one structure, in orthonormal coordinates."""

from abc import ABC, abstractmethod

import numpy as np

from pibp.theory.structured.marginal import log_marginal_and_shrinkage


class Projection(ABC):
    """With X_Z = UR and U orthonormal, `coordinates` is UᵀY. It has ℓ entries, in any shape."""

    coordinates: np.ndarray

    @abstractmethod
    def parameter(self, coordinates: np.ndarray) -> np.ndarray:
        """The Q for which X_Z Q has these coordinates."""

    @abstractmethod
    def signal(self, Q: np.ndarray) -> np.ndarray:
        """X_Z Q, in the shape of Y."""

    def shrinkage(self, variance: float, lam: float) -> float:
        """The posterior mean of the coordinates, as a multiple of their least-squares values."""
        r2 = float(np.vdot(self.coordinates, self.coordinates)) / variance
        return log_marginal_and_shrinkage(float(self.coordinates.size), r2, lam)[1]


class Bilinear(Projection):
    """The signal is left · Q · rightᵀ. None stands for the identity."""

    def __init__(self, left: np.ndarray | None, Y: np.ndarray, right: np.ndarray | None = None) -> None:
        self._left, self._right = left, right
        self._left_inverse = self._right_inverse = None
        if left is not None:
            basis, triangle = np.linalg.qr(left)
            Y, self._left_inverse = basis.T @ Y, np.linalg.inv(triangle)
        if right is not None:
            basis, triangle = np.linalg.qr(right)
            Y, self._right_inverse = Y @ basis, np.linalg.inv(triangle)
        self.coordinates = Y

    def unreduced(self, left: np.ndarray) -> "Bilinear":
        """Give signals through `left`, when the fit was made on an orthonormal reduction of its rows."""
        self._left = left
        return self

    def parameter(self, coordinates: np.ndarray) -> np.ndarray:
        return _sandwich(self._left_inverse, coordinates, self._right_inverse)

    def signal(self, Q: np.ndarray) -> np.ndarray:
        return _sandwich(self._left, Q, self._right)


def _sandwich(left: np.ndarray | None, middle: np.ndarray, right: np.ndarray | None) -> np.ndarray:
    middle = middle if left is None else left @ middle
    return middle if right is None else middle @ right.T
