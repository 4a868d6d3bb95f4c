"""A long, cheap chain for data with few measurements for each factor, where tempering only dissolves Z."""

import numpy as np
from numpy.random import Generator

from pibp.sampler.search.melt import SOFTENING, tempered, turnover
from pibp.sampler.state import Parameters, Schedule, Target
from pibp.sampler.sticks import likely_sticks
from pibp.sampler.sweeps import run
from pibp.theory.tree_pass import Bits

STRETCHES = 16
KEPT = 4  # the columns improve steadily, but too slowly for one state's density to show it
STRETCH = 1000  # sweeps, on up to FULL_ROWS rows
FULL_ROWS = 128  # with more, a stretch is shortened to cost the same
THRIFT = 0.01  # on α; spare columns would patch a wrong set of large ones, and so hold it in place
UNMOVED = 0.05  # the share of ones that change, below which the data hold the columns firmly
SCHEDULE = Schedule(column_moves=4, rows=32)


def soaked(target: Target, Z: Bits, theta: Parameters, rng: Generator) -> list[Bits]:
    """The last states of a chain at the full p with few columns and small loadings; none if Z stays put."""
    held, start, states = tempered(target, round(target.p)), Z, []
    theta = theta._replace(alpha=THRIFT * theta.alpha, var_a=SOFTENING * theta.var_a)
    gamma, sweeps = likely_sticks(target.tree, Z), min(STRETCH, STRETCH * FULL_ROWS // Z.shape[1])
    for _ in range(STRETCHES):
        Z, gamma = run(held, Z.copy(), gamma, theta, SCHEDULE, False, sweeps, np.empty(0), rng)[:2]
        if turnover(start, Z) < UNMOVED:
            return []
        states.append(Z)
    return states[-KEPT:]
