"""Working formulas out: a list of NumPy calls, which runs backwards for a gradient."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bayesteps.inference.graph.nodes import (
    Call,
    Constant,
    Element,
    Groups,
    Index,
    Node,
    Product,
    Sum,
    Total,
    Variable,
    walk,
)
from bayesteps.sampling.inputs import Floats

#: The value of some variables, each of shape (size, lanes).
type State = Mapping[Variable, Floats]

_CACHED = 2**16  # numbers in an array that stays in the processor's cache


def batches(lanes: int, width: int) -> Iterator[slice]:
    """Cut lanes into batches that suit arrays of `width` rows."""
    step = max(1, min(_CACHED // 8, max(_CACHED // width, min(32, 16 * _CACHED // width))))
    return (slice(start, min(start + step, lanes)) for start in range(0, lanes, step))


class _Step(NamedTuple):
    """Each pull maps (gradient of the result, result, *arguments) to the gradient of one argument."""

    function: Callable[..., Any]
    args: tuple[int, ...]
    pulls: Sequence[Callable[..., Any] | None]
    result: int


class Tape:
    def __init__(self, outputs: Sequence[Node]) -> None:
        self._registers: list[Any] = []
        self._steps: list[_Step] = []
        self.inputs: dict[Variable, int] = {}
        places: dict[Node, int] = {}
        for node in walk(outputs):
            places[node] = self._lower(node, [places[own] for own in node.args])
        self._outputs = [places[own] for own in outputs]
        #: The most rows that any of its arrays has.
        self.width = max((own.rows for own in places), default=1)
        last = {at: step.result for step in self._steps for at in step.args if at not in self._outputs}
        self._spent = [[at for at in step.args if last.get(at) == step.result] for step in self._steps]

    def _hold(self, value: Any = None) -> int:
        self._registers.append(value)
        return len(self._registers) - 1

    def _record(self, function: Callable[..., Any], args: Sequence[int], *pulls: Any) -> int:
        pulls = tuple(
            own if self._registers[at] is None else None for at, own in zip(args, pulls, strict=True)
        )
        self._steps.append(_Step(function, tuple(args), pulls, self._hold()))
        return self._steps[-1].result

    def _add(self, a: int, b: int) -> int:
        return self._record(np.add, (a, b), lambda g, *_: g, lambda g, *_: g)

    def _multiply(self, a: int, b: int) -> int:
        return self._record(np.multiply, (a, b), lambda g, y, a, b: g * b, lambda g, y, a, b: g * a)

    def _power(self, a: int, k: float) -> int:
        if k < 0 and k != -1:  # NumPy has quick ways to −1, ½ and 2 only
            return self._power(self._power(a, -k), -1.0)
        return a if k == 1 else self._record(lambda x: x**k, (a,), lambda g, y, x: g * k * x ** (k - 1))

    def _take(self, a: int, index: Index, rows: int) -> int:
        if Groups(index, rows).are_rows:
            return a
        if len(index) == 1:
            unit = np.eye(rows, 1, -index[0])
            return self._record(itemgetter(slice(index[0], index[0] + 1)), (a,), lambda g, *_: unit * g)
        back = _matrix(np.float64(1), Groups(index, rows))
        return self._record(lambda x: x.take(index, axis=0), (a,), lambda g, *_: back @ g)

    def _lower(self, node: Node, args: list[int]) -> int:
        match node:
            case Constant():
                return self._hold(node.value.reshape(-1, 1))
            case Element(variable=x):
                if x not in self.inputs:
                    self.inputs[x] = self._hold()
                return self._take(self.inputs[x], node.index, x.size)
            case Sum():
                return self._sum(node, args)
            case Product():
                return reduce(self._multiply, map(self._power, args, node.exponents, strict=True))
            case Call(operation=operation):
                pulls = [own and (lambda g, *values, f=own: g * f(*values)) for own in operation.slopes]
                return self._record(operation.value, args, *pulls)
            case Total():
                matrix = _matrix(node.columns[1], node.groups)
                back = matrix.T
                return self._record(matrix.dot, args, lambda g, *_: back.dot(g))
        return self._take(args[0], node.columns[0], node.args[0].rows)

    def _sum(self, node: Sum, args: list[int]) -> int:
        """A regression, in which single numbers have a coefficient for each row, is one matrix product."""
        constant, terms = node.columns[0], list(zip(node.columns[1:], args, node.args, strict=True))
        single = [(weight, at) for weight, at, own in terms if own.rows == 1]
        parts = []
        if any(weight.ndim for weight, _ in single) and (len(single) > 1 or constant.any()):
            columns = [np.broadcast_to(own, (node.rows, 1)) for own in (*(w for w, _ in single), constant)]
            matrix = np.hstack(columns)
            pulls = [lambda g, *_, own=own: own.T @ g for own in map(np.ascontiguousarray, columns[:-1])]
            regression = lambda *x: matrix @ np.concatenate([*x, np.ones_like(x[0])])  # noqa: E731
            parts.append(self._record(regression, [at for _, at in single], *pulls))
            constant, terms = np.float64(0), [own for own in terms if own[2].rows > 1]
        elif constant.any() and not constant.ndim:
            parts.append(self._hold(constant))
        for weight, at, _ in sorted(terms, key=lambda own: own[2].rows):
            parts.append(at if not weight.ndim and weight == 1 else self._multiply(self._hold(weight), at))
        return reduce(self._add, parts + [self._hold(constant)] * bool(constant.ndim))

    def _loaded(self, state: State) -> list[Any]:
        registers = self._registers.copy()
        for x, at in self.inputs.items():
            registers[at] = state[x]
        return registers

    def __call__(self, state: State) -> list[Floats]:
        """The outputs. One that is the same in every row or lane has just one."""
        registers = self._loaded(state)
        for (function, args, _, result), spent in zip(self._steps, self._spent, strict=True):
            registers[result] = function(*[registers[at] for at in args])
            for at in spent:
                registers[at] = None
        return [registers[at] for at in self._outputs]

    def gradient(self, state: State) -> tuple[list[Floats], dict[Variable, Floats]]:
        """The outputs, and the gradient of the first, which has one row."""
        registers = self._loaded(state)
        for function, args, _, result in self._steps:
            registers[result] = function(*[registers[at] for at in args])
        gradients = {self._outputs[0]: np.ones_like(registers[self._outputs[0]])}
        for _, args, pulls, result in reversed(self._steps):
            if (outer := gradients.pop(result, None)) is None:
                continue
            values = [registers[at] for at in args]
            for at, value, pull in zip(args, values, pulls, strict=True):
                if pull:
                    part = pull(outer, registers[result], *values)
                    part = part.sum(axis=0, keepdims=True) if len(part) > len(value) else part
                    gradients[at] = gradients[at] + part if at in gradients else part
        found = {x: gradients[at] for x, at in self.inputs.items() if at in gradients}
        return [registers[at] for at in self._outputs], found


def somewhere(outputs: Sequence[Node]) -> list[Floats]:
    """The values of some formulas at one point that is in no way special."""
    state = {}
    variables = dict.fromkeys(own.variable for own in walk(outputs) if isinstance(own, Element))
    for at, x in enumerate(variables):
        low = x.low if x.low > -np.inf else min(0, x.high - 1)
        shares = np.random.default_rng(at).uniform(0.2, 0.8, (x.size, 1))
        state[x] = shares / shares.sum() if x.simplex else low + min(1, x.high - low) * shares
    return Tape(outputs)(state)


def _matrix(weights: Any, groups: Groups) -> Any:
    """The matrix that sums weighted rows by group."""
    rows = len(groups.index)
    weights = np.ascontiguousarray(np.broadcast_to(weights.ravel(), rows))
    if groups.size == 1:
        return weights[None]
    return sparse.csc_array((weights, groups.index, np.arange(rows + 1)), shape=(groups.size, rows))
