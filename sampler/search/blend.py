"""A convex relaxation of the choice of columns, for when several wrong ones stand for a few right ones."""

import numpy as np
from scipy.optimize import nnls

from pibp.sampler.search.pool import Pool
from pibp.sampler.search.spectrum import Spectrum
from pibp.sampler.state import Parameters
from pibp.theory.tree_pass import Floats, Ints


def blend(pool: Pool, signal: Spectrum, theta: Parameters, prior_weight: float, start: Ints) -> Floats:
    """Real multiplicities m ≥ 0 that bring σ_A² Σ m zzᵀ + σ_X² I closest to the data's denoised covariance.

    Distance is the log likelihood's quadratic form about that covariance, less `prior_weight` Σ m log λ.
    """
    along, shrink = pool.columns @ signal.basis.T, np.maximum(1 - theta.var_x / signal.variances, 0)
    curvature = np.square((pool.overlaps - (along * shrink) @ along.T) * (theta.var_a / theta.var_x))
    curvature.flat[:: len(curvature) + 1] *= 1 + 1e-7
    slope = np.square(along) @ (theta.var_a * shrink / signal.variances) + prior_weight * pool.log_rates
    weights, size, active = np.zeros(len(slope)), np.sqrt(curvature.diagonal()), start
    # Few columns end up in use, so each solve takes those and the ones that would help most.
    for _ in range(5):
        promise = (slope - curvature @ weights) / size
        wanted = np.argsort(-promise)[:30]
        if promise[wanted[0]] < 1e-4:
            break
        active = np.union1d(active, wanted)
        root = np.linalg.cholesky(curvature[np.ix_(active, active)])
        weights[active] = nnls(root.T, np.linalg.solve(root, slope[active]), maxiter=100 * len(active))[0]
        active = np.flatnonzero(weights)
    return weights
