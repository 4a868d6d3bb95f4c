"""What a model supplies to the driver, and what the driver hands back to its moves."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from pibp.sampler.structured.projection import Projection
from pibp.theory.structured.families import Family, Index
from pibp.theory.structured.marginal import draw_shrinkage, log_marginal_and_shrinkage
from pibp.theory.structured.prior import Prior

NOISE_D = 0.1


@dataclass(frozen=True)
class State:
    """A structure Z, its index τ, and ‖Y − P_Z Y‖² in the data's units. Moves never change one in place."""

    tau: Index
    structure: np.ndarray
    residual: float
    cache: Any = None

    @property
    def key(self) -> tuple[Index, bytes]:
        return self.tau, self.structure.tobytes()


@dataclass(frozen=True)
class Target:
    """The posterior of (τ, Z) given the shrinkage κ. Its logarithm is linear in the residual."""

    prior: Prior
    precision: float
    """κ/(2σ²): the log posterior falls by this much for each unit of residual."""
    log_root_kappa: float

    def log_prior(self, tau: Index) -> float:
        return self.prior.log_weight(tau) + self.prior.family.dimension(tau) * self.log_root_kappa

    def log_ratio(self, proposed: State, current: State) -> float:
        fit = self.precision * (current.residual - proposed.residual)
        return fit + self.log_prior(proposed.tau) - self.log_prior(current.tau)

    def choose(
        self, proposed: State | None, current: State, rng: np.random.Generator, log_hastings: float = 0.0
    ) -> State:
        """One Metropolis–Hastings decision. None stands for a proposal without full rank."""
        if proposed and self.log_ratio(proposed, current) + log_hastings > -rng.standard_exponential():
            return proposed
        return current


class Model(ABC):
    """Data, a family of structures, and the projection and moves that go with them."""

    family: Family
    size: int
    """N, the number of observations."""
    total: float
    """‖Y‖²."""
    spread: float
    """The part of ‖Y‖² that the choice of structure can affect."""
    work = 0
    """Roughly the compiled arithmetic in a sweep. If it is large, chains run on threads; see `fork`."""
    rungs: int | None = None
    """How many of the priors of `D="auto"` to try, if not all."""

    @abstractmethod
    def project(self, structure: np.ndarray) -> Projection:
        """Least squares for one structure."""

    @abstractmethod
    def search(self, judge: "Judge", rng: np.random.Generator) -> State:
        """A state with a high `judge.score`, from which a chain starts."""

    @abstractmethod
    def sweep(self, state: State, target: Target, rng: np.random.Generator) -> State:
        """Moves that leave `target` invariant."""

    def projection(self, state: State) -> Projection:
        """`project`, for a model whose design depends on τ as well as on the structure."""
        return self.project(state.structure)

    def sketch(self, state: State, projection: Projection, Q: np.ndarray) -> np.ndarray:
        """The signal as a vector, or any shorter vector that keeps the distances between signals."""
        return projection.signal(Q).ravel()

    def fork(self) -> "Model":
        """The model for another chain. It shares nothing that `search` or `sweep` changes."""
        return self

    def restart(self, state: State, judge: "Judge", rng: np.random.Generator) -> State:
        """Where a chain at `state` goes on from when its prior changes to that of `judge`."""
        return max(state, self.search(judge, rng), key=lambda start: self.log_mass(start, judge, rng))

    def log_mass(self, state: State, judge: "Judge", rng: np.random.Generator) -> float:
        """An estimate of the log posterior mass near `state`, by which starts are compared."""
        return judge.score(state)

    def prior_for_estimated_noise(self, prior: Prior, start: State) -> Prior:
        """The prior that the chains use when σ was estimated at `start`."""
        return prior

    def noise_variance(self, state: State) -> float:
        """The estimate of σ² if `state` is right. Rounding error must not pass for noise, hence the floor."""
        variance = state.residual / (self.size - self.family.dimension(state.tau))
        return max(variance, 1e-13 * self.spread, 1e-24 * self.total)

    def evidence(self, state: State) -> float:
        """The log marginal likelihood of a structure when σ is unknown, up to a constant.

        It takes a Gaussian prior on Q, at the best σ and prior scale. Maximising the model's own posterior
        over σ would not do, since a structure that interpolates Y would always win.
        """
        ell = self.family.dimension(state.tau)
        if ell >= self.size:
            return -math.inf
        noise = self.noise_variance(state)
        signal = max((self.spread - state.residual) / ell, noise)
        return -((self.size - ell) * math.log(noise) + ell * math.log(signal)) / 2

    def noise_judge(self, prior: Prior) -> "Judge":
        """Picks the structure at which σ is estimated.

        Its penalty is light. Under the full one, signal that is left in the residual would inflate σ, and so
        hide itself.
        """
        return Judge(self, Prior(self.family, D=NOISE_D), None)

    def candidates(self, prior: Prior, variance: float | None, rng: np.random.Generator) -> list[State]:
        """States at which a chain might start, or σ be estimated."""
        if variance is not None:
            return [self.search(Judge(self, prior, variance), rng)]
        lenient = self.search(self.noise_judge(prior), rng)
        return [lenient, self.search(Judge(self, prior, self.noise_variance(lenient)), rng)]


@dataclass(frozen=True)
class Judge:
    """Scores the states of a model, with the noise variance known or not yet known."""

    model: Model
    prior: Prior
    variance: float | None

    def score(self, state: State) -> float:
        """The log posterior of a state, up to a constant."""
        ell = self.model.family.dimension(state.tau)
        return self.prior.log_weight(state.tau) - ell * self._log_unit + self.evidence(state)

    def evidence(self, state: State) -> float:
        """The part of `score` that comes from integrating Q out."""
        if self.variance is None:
            return self.model.evidence(state)
        ell, r2 = self._dimension_and_fit(state, self.variance)
        log_marginal = log_marginal_and_shrinkage(ell, r2, self.prior.lam)[0]
        return ell * self._log_unit + log_marginal - state.residual / (2 * self.variance)

    def target(self, state: State, rng: np.random.Generator) -> Target:
        """Draw κ given `state`, and return the conditional posterior that goes with it."""
        variance = self.variance or self.model.noise_variance(state)
        kappa = draw_shrinkage(*self._dimension_and_fit(state, variance), self.prior.lam, rng)
        return Target(self.prior, kappa / (2 * variance), math.log(kappa) / 2)

    @property
    def _log_unit(self) -> float:
        return math.log(math.sqrt(2) * self.prior.lam)

    def _dimension_and_fit(self, state: State, variance: float) -> tuple[float, float]:
        return float(self.model.family.dimension(state.tau)), max(
            self.model.total - state.residual, 0
        ) / variance
