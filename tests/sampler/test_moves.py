"""The enumeration has four rows. Here the moves that count their choices meet more columns, with copies."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from pibp.sampler.moves import peel, trade

STARTS = {
    "peel": (peel, ["1111110000", "1111111000", "0000001111", "0000001000", "0000001000", "1000000000"]),
    "trade": (trade, ["111110", "110000", "110000", "001000", "000110", "111000", "001110", "110110"]),
}
PROPOSALS = 12_000


def flows(move, columns, rng, use_hastings):
    """The flow to each neighbour and its variance, when every column has rate 1 and there are no data."""
    Z, total = np.array(columns, np.uint8), defaultdict(lambda: np.zeros(2))
    mass = 1 / math.prod(map(math.factorial, Counter(columns).values()))
    for _ in range(PROPOSALS):
        removed, added, log_hastings = move.propose(Z, rng)
        if len(removed) and added.any(axis=1).all():
            kept = [column for k, column in enumerate(columns) if k not in removed]
            flow = mass * math.exp(min(log_hastings * use_hastings, 0))
            total[tuple(sorted(kept + list(map(tuple, added.tolist()))))] += flow, flow**2
    return total


@pytest.mark.parametrize("use_hastings", [True, False])
@pytest.mark.parametrize("name", STARTS)
def test_flows_balance_only_with_the_hastings_term(name, use_hastings):
    """Up to four z-tests at 4.5 raise a false alarm with probability about 3e-5."""
    (move, rows), rng = STARTS[name], np.random.default_rng(0)
    start = tuple(sorted(tuple(map(int, row)) for row in rows))
    outward, scores = flows(move, start, rng, use_hastings), []
    for grows in (False, True):
        ends = [end for end in outward if (len(end) > len(start)) == grows]
        assert ends
        for end in sorted(ends, key=lambda end: -outward[end][0])[:2]:
            there, back = outward[end], flows(move, end, rng, use_hastings)[start]
            scores.append(abs(there[0] - back[0]) / math.sqrt(there[1] + back[1]))
    assert (max(scores) < 4.5) == use_hastings
