"""Inflate the noise and lower it slowly, so that the strong factors settle before the weak ones form."""

import numpy as np
from numpy.random import Generator

from pibp.sampler.schedule import default_schedule
from pibp.sampler.search.melt import turnover
from pibp.sampler.state import Parameters, Target
from pibp.sampler.sticks import likely_sticks
from pibp.sampler.sweeps import run
from pibp.theory.tree_pass import Bits

INFLATIONS = np.geomspace(3, 1, 40).tolist()
WORK = 3e8  # multiplications a stage, within limits on its sweeps
UNMOVED = 0.02  # the share of ones that change at the highest noise, below which every factor is strong


def annealed(target: Target, Z: Bits, theta: Parameters, rng: Generator) -> tuple[Bits, Parameters]:
    (n, d), K, imputed = target.X.shape, len(Z), np.zeros(len(target.missing_column))
    sweeps, start, first = int(np.clip(WORK / (n * K * (K + d)), 15, 50)), Z, theta
    Z, gamma, held = Z.copy(), likely_sticks(target.tree, Z), target._replace(samples_var_x=False)
    for inflation in INFLATIONS:
        theta = theta._replace(var_x=first.var_x * inflation)
        Z, gamma, theta = run(held, Z, gamma, theta, default_schedule(Z), False, sweeps, imputed, rng)[:3]
        if turnover(start, Z) < UNMOVED:
            return Z, first
    return Z, theta
