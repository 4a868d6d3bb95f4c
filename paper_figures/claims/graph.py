"""The dependency graph of the claims, laid out in columns from results to what they rest on."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from statistics import mean

from markupsafe import Markup

from pibp.paper_figures import page
from pibp.theory.claims.record import Result

_WIDTH, _HEIGHT, _COLUMN, _ROW = 178, 17, 208, 21


def dependency_graph(results: Sequence[Result]) -> Markup:
    """The claims with no suffix, and all that they depend on. Each node links to its claim."""
    by_id = {result.claim.id: result for result in results}
    needs = {name: [other for other in r.claim.depends_on if other in by_id] for name, r in by_id.items()}
    column = {name: 0 for name in by_id if "/" not in name and needs[name]}
    users: dict[str, list[str]] = {name: [] for name in by_id}
    for name in reversed(list(TopologicalSorter(needs).static_order())):
        for other in needs[name] if name in column else ():
            column[other] = max(column.get(other, 0), column[name] + 1)
            users[other].append(name)
    if not column:
        return Markup()

    row: dict[str, float] = {}
    for depth in range(max(column.values()) + 1):
        names = [name for name in by_id if column.get(name) == depth]
        wanted = {
            name: mean(row[user] for user in users[name]) if depth else 10 * names.index(name)
            for name in names
        }
        free = 0.0
        for name in sorted(names, key=wanted.__getitem__):
            row[name] = max(free, wanted[name] - len(names) / 3)
            free = row[name] + 1
    place = {name: (column[name] * _COLUMN + 1, round(row[name] * _ROW) + 1) for name in row}
    return page.render(
        "claim_graph.html",
        nodes=[(by_id[name], *corner) for name, corner in place.items()],
        edges=[(*place[name], *place[other]) for name in place for other in needs[name]],
        width=max(x for x, _ in place.values()) + _WIDTH + 1,
        height=max(y for _, y in place.values()) + _HEIGHT + 1,
        box=(_WIDTH, _HEIGHT),
    )
