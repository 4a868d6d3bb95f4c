"""Bayes structured linear models: one prior and one sampler for every example, and for models of your own."""

from pibp.sampler.structured.driver import sample
from pibp.sampler.structured.model import Judge, Model, State, Target
from pibp.sampler.structured.models.aggregation import aggregation
from pibp.sampler.structured.models.biclustering import biclustering
from pibp.sampler.structured.models.binary_factors import binary_factors
from pibp.sampler.structured.models.block_model import block_model
from pibp.sampler.structured.models.dictionary import dictionary
from pibp.sampler.structured.models.graphon import graphon
from pibp.sampler.structured.models.group_sparsity import group_sparsity
from pibp.sampler.structured.models.multi_task import multi_task
from pibp.sampler.structured.models.sparse_regression import sparse_regression, weak_lq_regression
from pibp.sampler.structured.models.wavelets import wavelets
from pibp.sampler.structured.posterior import Posterior
from pibp.sampler.structured.projection import Bilinear, Projection
from pibp.theory.structured.families import Family
from pibp.theory.structured.prior import Prior, draw_laplace, log_laplace_density

__all__ = [
    "Bilinear",
    "Family",
    "Judge",
    "Model",
    "Posterior",
    "Prior",
    "Projection",
    "State",
    "Target",
    "aggregation",
    "biclustering",
    "binary_factors",
    "block_model",
    "dictionary",
    "draw_laplace",
    "graphon",
    "group_sparsity",
    "log_laplace_density",
    "multi_task",
    "sample",
    "sparse_regression",
    "wavelets",
    "weak_lq_regression",
]
