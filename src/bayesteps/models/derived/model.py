"""`Model`: from the lines of a model to its full conditionals and to draws from its posterior."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayesteps.algebra.tasks import explained
from bayesteps.checking import arguments
from bayesteps.checking.display import typeset_model
from bayesteps.inference.posterior import Posterior, Sampler, plans
from bayesteps.inference.sweeps import Sweeps, kernels_of
from bayesteps.models.derived import conditionals
from bayesteps.models.derived.binding import Binding
from bayesteps.models.derived.conditionals import Conditional, Conditionals
from bayesteps.models.derived.fit import Fit, as_drawn
from bayesteps.models.derived.lines import read_lines
from bayesteps.models.derived.memory import require_room
from bayesteps.models.derived.network import Network, Quantity, plain_name
from bayesteps.models.derived.shapes import shaped
from bayesteps.models.derived.starts import completed_start, given_start
from bayesteps.models.derived.symbolic import Symbolic
from bayesteps.models.derived.updates import Updates, of_a_plan, of_a_sweep
from bayesteps.models.derived.values import Data, Reader
from bayesteps.sampling.inputs import Seed, count
from bayesteps.terms import Term


class MixingError(RuntimeError):
    """The sampler's own checks have failed. `draws` holds what it drew, to look at but not to trust."""

    def __init__(self, cause: str, draws: Fit) -> None:
        super().__init__(cause, draws)
        self.draws = draws

    def __str__(self) -> str:
        return (
            f"the draws cannot be trusted: {self.args[0]}. "
            "Order the parts of a mixture, or use tighter priors. The error's `draws` holds them"
        )


class Model:
    r"""A model as it is written on paper. It derives its full conditionals, and samples its posterior.

    Parameters
    ----------
    *lines : str
        In LaTeX: distributions such as ``y_i \mid \mu \sim N(\mu, 1)``, densities such as
        ``p(\sigma^2) \propto 1/\sigma^2``, and definitions such as ``\mu_i = \alpha + \beta x_i``.
    assume : list of str
        Inequalities, and conventions such as ``Gamma: scale``.

    Examples
    --------
    >>> model = Model(r"y_i \mid \lambda \sim Poisson(\lambda)", r"\lambda \sim Gamma(a, b)")
    >>> model.conditional(r"\lambda")
    lambda | rest ~ Gamma(shape=a + Sum(y[i], (i, 1, n)), rate=b + n)
    >>> draws = model.gibbs({"y": [3, 5, 4], "a": 2, "b": 1}, rng=1)
    >>> print(draws["lambda"].mean().round(1))
    3.5
    """

    def __init__(self, *lines: str, assume: str | Iterable[str] = ()) -> None:
        for line in lines:
            if not isinstance(line, str):
                raise TypeError(f"each line of a model is a string of its own, not a {type(line).__name__}")
        self._lines, self._assume = lines, arguments.several(assume)
        with arguments.within_limits():
            self._network = Network(shaped(read_lines([*lines, *self._assume])))
        self._reader = Reader(self._network)
        self._laws: dict[Quantity, Conditional] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, assume=self._assume), self._lines

    def __repr__(self) -> str:
        assume = [f"assume={self._assume!r}"] * bool(self._assume)
        return f"Model({', '.join([*map(repr, self._lines), *assume])})"

    def _repr_latex_(self) -> str | None:
        return typeset_model(self._lines)

    @cached_property
    def _symbolic(self) -> Symbolic:
        with explained("the model is not read"):
            return Symbolic(self._network)

    def _law(self, own: Quantity) -> Conditional:
        if own not in self._laws:
            conditionals.require_plain(self._network, own)
            self._laws[own] = conditionals.derive(self._symbolic, self._symbolic.variables[own.key])
        return self._laws[own]

    def conditional(self, name: str) -> Conditional:
        r"""The distribution of one variable, named as in the lines or as in the draws, given all the others.

        Its parameters are SymPy expressions. If it is of no family in the table, the `ValueError` that is
        raised has the `kernel`.

        Examples
        --------
        A flat prior on an sd makes its square, not the sd itself, inverse gamma.

        >>> law = Model(r"y_i \sim N(0, \tau^2)", r"p(\tau) \propto 1").conditional(r"\tau")
        >>> law.variable, law.name, law.shape
        (tau**2, 'InverseGamma', n/2 - 1/2)
        """
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not a {type(name).__name__}")
        random = {own.name: own for own in self._network.random}
        bare = re.sub(r"_(\{[a-z, ]+\}|[a-z])", "", name)
        for spelling in (name, bare, bare.removesuffix("^2")):
            if own := random.get(self._network.realised(plain_name(spelling))):
                return self._law(own)
        raise ValueError(f"the model gives no distribution for {name!r}; it has {', '.join(random)}")

    def conditionals(self, *names: str) -> Conditionals:
        r"""Several full conditionals, typeset together: by default, of all but the data.

        Here the data are the variables with Latin names on which nothing else depends.

        Examples
        --------
        >>> Model(r"x \mid q \sim Bin(n, q)", r"q \sim Beta(a, b)").conditionals()
        q | rest ~ Beta(a=a + x, b=b + n - x)
        """
        laws = map(self.conditional, names) if names else map(self._law, self._network.unknowns)
        names_of = {own.symbol: own.name for own in self._symbolic.variables.values()}
        return Conditionals({names_of[law.unknown]: law for law in laws})

    def _constant(self, integral: Term) -> Term:
        with explained("the model is not read"):
            return self._symbolic.constant(integral)

    def _bind(self, data: Data) -> Binding:
        binding = Binding(self._network, data, self._constant)
        if not binding.drawn:
            raise ValueError("data gives a value for every variable, so there is nothing to draw")
        return binding

    def updates(self, data: Mapping[str, Any], *, plain: bool = False) -> Updates:
        r"""How `gibbs` first tries to draw each unknown with these data, and what it integrates out.

        With `plain`, the updates of the plain chain, which `gibbs` runs when it is given `init`.

        Examples
        --------
        >>> lines = r"y_j \sim Poisson(\lambda_j)", r"\lambda_j \sim Gamma(a, 1)", r"a \sim Exp(1)"
        >>> Model(*lines).updates({"y": [3, 0, 7]})
        a: Metropolis
        lambda | a: integrated out; exact, Gamma
        """
        with np.errstate(all="ignore"):
            binding = self._bind(self._reader.read(data))
            if plain:
                return of_a_sweep(binding.owners, kernels_of(binding.joint))
            return of_a_plan(binding.owners, next(plans(binding.joint)))

    def gibbs(
        self,
        data: Mapping[str, Any],
        draws: int = 10_000,
        *,
        chains: int = 4,
        burn_in: int = 1_000,
        init: Mapping[str, Any] | None = None,
        rng: Seed = None,
    ) -> Fit:
        r"""Draw from the posterior: integrate out what can be, sample the rest, and check the result.

        Parameters
        ----------
        data : mapping
            The data and the constants, under names such as ``"y"``, ``"n0"`` and ``"sigma2"``. Every variable
            that has a distribution and is left out is an unknown. For y_ij give a list or dict of groups.
        draws : int
            How many to keep from each chain.
        chains : int
            How many chains to run.
        burn_in : int
            With `init`, the sweeps dropped first. Without, the sampler warms up for as long as it needs.
        init : mapping, optional
            Starting values for some or all of the unknowns: one for all chains, or one for each. The chains
            are then plain Gibbs sweeps from there, in the order of the lines, and are not checked.
        rng : int or numpy.random.Generator, optional
            The seed.

        Raises
        ------
        MixingError
            If the sampler's checks still fail after it has worked harder.

        Examples
        --------
        >>> model = Model(r"x \mid q \sim Bin(n, q)", r"q \sim Beta(2, 4)")
        >>> model.gibbs({"n": 16, "x": 5}, rng=1)
        Draws(4 chains of 10,000: q)
        >>> model.gibbs({"n": 16}, 500, rng=1)
        Draws(4 chains of 500: x, q)
        """
        draws, chains, burn_in = (
            count("draws", draws),
            count("chains", chains),
            count("burn_in", burn_in, at_least=0),
        )
        generator = np.random.default_rng(rng)
        with np.errstate(all="ignore"):
            known = self._reader.read(data)
            binding = self._bind(known)
            numbers = chains * draws * sum(x.size for x in binding.joint.unknowns)
            require_room("the draws", numbers, "ask for fewer draws or chains")
            if start := given_start(
                binding, self._reader.match("init", {} if init is None else init), chains
            ):
                start, tails = completed_start(binding, start, generator, check=draws * chains > 1)
                posterior = Posterior(Sweeps(binding.joint, start, generator).run(draws, burn_in), tails, "")
            else:
                posterior = Sampler(binding.joint, binding.order, generator).sample(chains, draws)
        values, labels = {}, dict[str, Any]()
        for own, x in binding.drawn.items():
            if np.isnan(found := posterior.values[x]).any():
                raise ValueError(f"the draws of {own.name} have left the range of a float: rescale the data")
            values[own.name] = as_drawn(found, False, x.whole).reshape(chains, draws, *binding.shape(own))
            labels |= {own.name: named} if (named := binding.labels(own)) else {}
        tails_of = {x.name: own for x, own in posterior.tail_index.items() if not x.matrix}
        fit = Fit(values, labels, tails_of, known, self._bind)
        if posterior.trouble:
            raise MixingError(posterior.trouble, fit)
        return fit
