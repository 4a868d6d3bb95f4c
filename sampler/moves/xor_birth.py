"""Birth or death of the XOR of two columns: the sum of disjoint ones, or the difference of nested ones."""

from numpy.random import Generator

from pibp.sampler.loops import pick, pick_other
from pibp.sampler.moves.edit import Edit, birth_or_death, no_edit, xor
from pibp.theory.jit import kernel
from pibp.theory.tree_pass import Bits


@kernel
def propose(Z: Bits, rng: Generator) -> Edit:
    if len(Z) < 2:
        return no_edit()
    a = pick(len(Z), rng)
    return birth_or_death(Z, xor(Z[a], Z[pick_other(len(Z), a, rng)]), (-1, -1), 2, rng)
