"""A small prover for equations, and for inequalities on boxes.

Each variable is rescaled to (0, ∞) or (0, 1) by its domain and the hypotheses. A function is nonnegative
there if its terms plainly are, if it grows away from an end where it is nonnegative, or if it is concave
between two such ends. The faces of the box follow by continuity.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sympy as sp

from pibp.theory.claims.terms import Quantity, domain_of

Bounds = dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]

_DERIVATIVES = 3


def bounds_of(symbols: Iterable[sp.Symbol], hypotheses: Sequence[sp.Basic]) -> Bounds:
    """The range of each symbol. Only hypotheses with a bare symbol on a side narrow one."""
    bounds = {}
    for symbol in set(symbols).union(*(hypothesis.free_symbols for hypothesis in hypotheses)):
        domain = domain_of(symbol) or sp.Reals
        bounds[symbol] = (domain.inf, domain.sup)
    for hypothesis in hypotheses:
        if not isinstance(hypothesis, sp.Ge | sp.Gt | sp.Le | sp.Lt):
            continue
        bound = hypothesis if hypothesis.lhs.is_Symbol else hypothesis.reversed
        if bound.lhs.is_Symbol:
            low, high = bounds[bound.lhs]
            bounds[bound.lhs] = (bound.rhs, high) if isinstance(bound, sp.Ge | sp.Gt) else (low, bound.rhs)
    return bounds


def proves(
    link: sp.Rel, bounds: Bounds, vary: Sequence[sp.Symbol] = (), split: Mapping[sp.Symbol, Any] | None = None
) -> bool:
    """Whether a link is shown on the box, by calculus in `vary` after cutting the box at `split`."""
    if link.has(Quantity, sp.floor, sp.ceiling, sp.Piecewise, sp.Float):
        return False
    for piece in _pieces(bounds, dict(split or {})):
        box = _Box(piece)
        gap = box.rescaled(link.rhs).doit() - box.rescaled(link.lhs).doit()
        variables = [box.variable[symbol] for symbol in vary if symbol in bounds]
        for branch in box.branches(gap, variables):
            if isinstance(link, sp.Eq):
                shown = box.is_zero(branch)
            elif isinstance(link, sp.Lt):
                # Continuity does not carry a strict inequality to the faces.
                shown = bool(branch.is_number and branch.is_positive)
            else:
                shown = box.is_nonnegative(branch, variables)
            if not shown:
                return False
    return True


def _pieces(bounds: Bounds, split: dict[sp.Symbol, Any]) -> Iterator[Bounds]:
    if not split:
        yield bounds
        return
    symbol, cuts = split.popitem()
    ends = [bounds[symbol][0], *map(sp.sympify, cuts), bounds[symbol][1]]
    for index in range(len(ends) - 1):
        yield from _pieces(bounds | {symbol: (ends[index], ends[index + 1])}, dict(split))


class _Box:
    def __init__(self, bounds: Bounds) -> None:
        self.variable: dict[sp.Symbol, sp.Dummy] = {}
        self._value: dict[sp.Symbol, sp.Expr] = {}
        self._unit: set[sp.Dummy] = set()
        for symbol, (low, high) in bounds.items():
            unbounded = low == -sp.oo and high == sp.oo
            u = sp.Dummy(symbol.name, **{"real" if unbounded else "positive": True})
            self.variable[symbol] = u
            if low.is_infinite or high.is_infinite:
                self._value[symbol] = u if unbounded else high - u if low.is_infinite else low + u
            else:
                self._value[symbol] = low + (high - low) * u
                self._unit.add(u)

    def rescaled(self, expression: sp.Expr) -> sp.Expr:
        for _ in range(len(self._value) + 1):
            if not expression.free_symbols & self._value.keys():
                return expression
            expression = expression.subs(self._value, simultaneous=True)
        raise ValueError("The hypotheses bound their symbols by each other in a circle.")

    def branches(self, gap: sp.Expr, variables: Sequence[sp.Dummy]) -> Iterator[sp.Expr]:
        """The gap with each minimum and maximum resolved, or with every option in turn where none wins."""
        innermost = (m for m in sp.postorder_traversal(gap) if isinstance(m, sp.Min | sp.Max))
        if (choice := next(innermost, None)) is None:
            yield gap
            return
        sign = 1 if isinstance(choice, sp.Max) else -1
        winners = [
            a for a in choice.args if all(self.is_nonnegative(sign * (a - b), variables) for b in choice.args)
        ]
        for option in winners[:1] or choice.args:
            yield from self.branches(gap.xreplace({choice: option}), variables)

    def is_zero(self, gap: sp.Expr) -> bool:
        return sp.expand(gap) == 0 or sp.simplify(sp.expand_func(self._on_half_lines(gap))) == 0

    def is_nonnegative(self, gap: sp.Expr, variables: Sequence[sp.Dummy], depth: int = _DERIVATIVES) -> bool:
        if self._plainly(gap, "is_nonnegative"):
            return True
        present = [u for u in variables if gap.has(u) and u.is_positive]
        if not present or depth == 0 or not self._is_smooth(gap):
            return False
        u, others = present[0], present[1:]

        def holds_at(end: int) -> bool:
            value = gap.subs(u, end)
            if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                try:
                    value = sp.limit(gap, u, end, "-" if end else "+")
                except NotImplementedError:
                    return False
            return value == sp.oo or self.is_nonnegative(value, others)

        slope = gap.diff(u)
        left, right = holds_at(0), u in self._unit and holds_at(1)
        return (
            (left and right and self._plainly(-slope.diff(u), "is_nonnegative"))
            or (left and self.is_nonnegative(slope, variables, depth - 1))
            or (right and self.is_nonnegative(-slope, variables, depth - 1))
        )

    def _on_half_lines(self, expression: sp.Expr) -> sp.Expr:
        """Map (0, 1) to (0, ∞), where sympy knows signs, and tidy what stands under logarithms and powers."""
        expression = expression.xreplace({u: u / (1 + u) for u in self._unit})
        expression = expression.replace(sp.log, lambda x: sp.log(sp.factor(x)))
        return expression.replace(
            lambda part: part.is_Pow and not part.exp.is_Integer,
            lambda part: sp.factor(part.base) ** part.exp,
        )

    def _plainly(self, expression: sp.Expr, sign: str) -> bool:
        expression = self._on_half_lines(expression)
        if getattr(expression, sign):
            return True
        numerator, denominator = sp.together(expression).as_numer_denom()
        if not sp.expand(denominator).is_positive:
            return bool(getattr(sp.factor(expression), sign))
        numerator = sp.expand(numerator)
        # Gathering like terms lets sympy weigh numbers such as log 2 and 1/2 against each other.
        gathered: dict[sp.Expr, sp.Expr] = {}
        for term in sp.Add.make_args(numerator):
            number, rest = term.as_independent(*term.free_symbols, as_Add=False)
            gathered[rest] = gathered.get(rest, 0) + number
        terms = sp.Add(*(rest * sp.sign(number) for rest, number in gathered.items()))
        return bool(getattr(terms, sign) or getattr(sp.factor(numerator), sign))

    def _is_smooth(self, expression: sp.Expr) -> bool:
        """Whether there is no pole, branch point or corner inside the box."""
        if any(not isinstance(part, sp.exp | sp.log) for part in expression.atoms(sp.Function)):
            return False
        delicate = [part.args[0] for part in expression.atoms(sp.log)]
        delicate += [p.base for p in expression.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
        return all(self._plainly(part, "is_positive") for part in delicate)
