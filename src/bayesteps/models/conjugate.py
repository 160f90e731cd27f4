"""The normal model with its conjugate Normal × Inverse-Gamma prior."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
lazy from scipy.linalg.blas import dtbsv

from bayesteps.models.data import Data, Summary, weighted_mean
from bayesteps.models.posterior import SamplePosterior
from bayesteps.sampling.draws import Draws
from bayesteps.sampling.inputs import Floats, Seed, blocks, count, number
from bayesteps.sampling.marginals import InverseGamma, StudentT


@dataclass(frozen=True, kw_only=True)
class ConjugateNormal:
    r"""Normal data with unknown mean and variance, under the conjugate prior.

    .. math::

        y_i \mid \mu, \sigma^2 \sim N(\mu, \sigma^2), \quad
        \mu \mid \sigma^2 \sim N(\theta, \sigma^2/n_0), \quad
        \sigma^2 \sim IG(a_0, b_0)

    Parameters
    ----------
    theta : float
        The prior mean of μ.
    n0 : float
        How many observations that guess is worth; 0 or more.
    a0, b0 : float
        The shape and scale of the prior on σ². Both are positive in a proper prior. With ``b0=0`` the prior
        is a power of σ², and ``a0`` may be negative: see `reference`.

    Examples
    --------
    >>> from bayesteps import datasets
    >>> ConjugateNormal(theta=5, n0=2, a0=2, b0=1).posterior(datasets.worked_example())
    Posterior given 30 observations
             mean     sd   2.5%    50%  97.5%
    mu      3.037  0.345  2.357  3.037  3.717
    sigma2  3.808  0.983  2.345  3.656  6.153
    """

    theta: float
    n0: float
    a0: float
    b0: float

    def __post_init__(self) -> None:
        vars(self).update(
            theta=number("theta", self.theta),
            n0=number("n0", self.n0, at_least=0),
            a0=number("a0", self.a0),
            b0=number("b0", self.b0, at_least=0),
        )
        if self.a0 < 0 < self.b0:
            raise ValueError(f"a0 is a shape, and may be negative only with b0=0; it is {self.a0:g}")

    @classmethod
    def reference(cls) -> ConjugateNormal:
        r"""The improper prior :math:`p(\mu, \sigma^2) \propto 1/\sigma^2`: ``n0=0, a0=-1/2, b0=0``."""
        return cls(theta=0, n0=0, a0=-0.5, b0=0)

    def posterior(self, y: Data) -> ConjugatePosterior:
        """The posterior given any 1-D array-like or a `Summary`. With ``[]`` it is the prior."""
        return ConjugatePosterior(self, Summary.of(y))


class ConjugatePosterior(SamplePosterior):
    r"""The posterior :math:`IG(\sigma^2 \mid a_1, b_1)\, N(\mu \mid m, \sigma^2/n_1)`.

    .. math::

        n_1 = n_0 + n, \quad m = \frac{n_0\theta + n\bar y}{n_1}, \quad a_1 = a_0 + \frac n2, \quad
        b_1 = b_0 + \frac12\Big(\sum_i (y_i - \bar y)^2 + \frac{n_0 n}{n_1}(\bar y - \theta)^2\Big)

    Attributes
    ----------
    m, n1, a1, b1 : float
        The parameters above.
    mu, sigma2, predictive : Marginal
        The exact laws of μ (Student t), σ² (inverse gamma) and one new observation (Student t).
    """

    _unknowns = ("mu", "sigma2")

    def __init__(self, model: ConjugateNormal, data: Summary) -> None:
        self.model, self.data = model, data
        n, gap = data.n, data.mean - model.theta
        self.n1, self.a1 = model.n0 + n, model.a0 + n / 2
        if self.n1 == 0:
            raise ValueError("the posterior is improper: y is empty and n0 is 0. Give data, or n0 > 0")
        if self.a1 <= 0:
            raise ValueError(
                f"the posterior is improper: a0 + n/2 is {self.a1:g}, not positive. "
                f"Give y at least {math.floor(-2 * model.a0) + 1} values, or use a0 > 0"
            )
        self.m = weighted_mean(model.theta, model.n0, data.mean, n)
        self._f = data.require_ss() + model.n0 / self.n1 * n * gap * gap
        self.b1 = model.b0 + self._f / 2
        if self.b1 == 0:
            raise ValueError("the posterior is improper: y has no spread and b0 is 0. Use b0 > 0")
        if self.b1 == math.inf:
            raise ValueError("the square of y's distance from theta is too large for a float: change units")
        scale = math.sqrt(self.b1) / math.sqrt(self.a1)
        self.mu = StudentT(2 * self.a1, self.m, scale / math.sqrt(self.n1))
        self.sigma2 = InverseGamma(self.a1, self.b1)
        self.predictive = StudentT(2 * self.a1, self.m, scale * math.sqrt(1 + 1 / self.n1))

    @property
    def log_evidence(self) -> float:
        r"""The log of the data's marginal density, which exists only under a proper prior.

        .. math::

            p(y) = (2\pi)^{-n/2} \sqrt{\frac{n_0}{n_1}} \frac{\Gamma(a_1)}{\Gamma(a_0)}
            \frac{b_0^{a_0}}{b_1^{a_1}}
        """
        n0, a0, b0, half = self.model.n0, self.model.a0, self.model.b0, self.data.n / 2
        if min(n0, a0, b0) <= 0:
            raise ValueError("an improper prior has no evidence: n0, a0 and b0 must all be positive")
        if half == 0:
            return 0.0
        # Ratios, since under a strong prior the logs above and below the line are huge and nearly equal.
        gammas = math.lgamma(half) - special.betaln(a0, half)
        growth = math.log1p(self._f / (2 * b0)) if self._f < b0 else math.log(self.b1) - math.log(b0)
        spread = math.log(2 * math.pi) + math.log(self.b1)
        return float(gammas - a0 * growth - half * spread + (math.log(n0) - math.log(self.n1)) / 2)

    def update(self, y: Data) -> ConjugatePosterior:
        """The posterior given ``y`` as well. Its evidence is that of all the data."""
        return self.model.posterior(self.data + Summary.of(y))

    def as_prior(self) -> ConjugateNormal:
        """The model whose prior is this posterior."""
        return ConjugateNormal(theta=self.m, n0=self.n1, a0=self.a1, b0=self.b1)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Floats]:
        sigma2, mu = rng.standard_gamma(self.a1, size), rng.standard_normal(size)
        with np.errstate(divide="ignore", over="ignore"):  # a shape near 0 reaches past the largest float
            for block in blocks(size):
                self._to_mu(mu[block], np.divide(self.b1, sigma2[block], out=sigma2[block]))
        return {"mu": mu, "sigma2": sigma2}

    def _to_mu(self, z: Floats, sigma2: Floats) -> None:
        """Turn standard normals into draws of μ given σ², in place."""
        z *= np.sqrt(sigma2)
        z *= self.n1**-0.5
        z += self.m

    def gibbs(
        self,
        draws: int = 10_000,
        *,
        chains: int = 4,
        burn_in: int = 1_000,
        init: ArrayLike | Mapping[str, ArrayLike] | None = None,
        rng: Seed = None,
    ) -> Draws:
        r"""Run the Gibbs sampler. A sweep draws μ and then σ² from its full conditional.

        .. math::

            \mu \mid \sigma^2, y \sim N(m, \sigma^2/n_1), \qquad
            \sigma^2 \mid \mu, y \sim IG\big(a_0 + \tfrac{n+1}2,\ b_1 + \tfrac{n_1}2(\mu - m)^2\big)

        Parameters
        ----------
        draws : int
            The sweeps kept from each chain.
        chains : int
            How many chains to run.
        burn_in : int
            The sweeps dropped first.
        init : float, sequence or mapping, optional
            The starting σ²: one value, one for each chain, or either under the key ``"sigma2"``.
            The default, ``b1 / a1``, is on the data's scale. μ is drawn first and needs no start.
        rng : int or numpy.random.Generator, optional
            Split by ``spawn(2)``. Each sweep takes one normal from the first stream and one gamma from the
            second. The chains run one after another on the same two streams.

        Examples
        --------
        The plain loop gives the same chain, up to rounding.

        >>> y = np.array([1.2, 3.4, 2.2])
        >>> post = ConjugateNormal(theta=5, n0=2, a0=2, b0=1).posterior(y)
        >>> for_mu, for_sigma2 = np.random.default_rng(1).spawn(2)
        >>> sigma2, chain = 1.0, []
        >>> for _ in range(100):
        ...     mu = for_mu.normal(post.m, np.sqrt(sigma2 / post.n1))
        ...     Q = 2 * (mu - 5) ** 2 + np.sum((y - mu) ** 2)
        ...     sigma2 = (1 + Q / 2) / for_sigma2.gamma(2 + (len(y) + 1) / 2)
        ...     chain.append(sigma2)
        >>> np.allclose(chain, post.gibbs(100, chains=1, burn_in=0, init=1.0, rng=1)["sigma2"])
        True
        """
        burn_in, chains = count("burn_in", burn_in, at_least=0), count("chains", chains)
        sweeps, starts = burn_in + count("draws", draws), self._starts(init, chains)
        for_mu, for_sigma2 = np.random.default_rng(rng).spawn(2)
        mu, sigma2 = np.empty((2, chains * sweeps))
        # With μ = m + z σ/√n1, a sweep is σ²[t] = (b1 + σ²[t-1] z²/2) / g: linear in σ²[t-1]. So a block
        # of sweeps is one bidiagonal system, which BLAS solves by the same substitution as the loop.
        pieces = blocks(len(mu))
        band, earlier = np.empty((2, pieces[0].stop), order="F"), np.empty(pieces[0].stop)
        for block in pieces:
            z = for_mu.standard_normal(out=mu[block])
            known = for_sigma2.standard_gamma(self.a1 + 0.5, out=sigma2[block])
            pull, before = band[0, : len(z)], earlier[: len(z)]
            np.reciprocal(known, out=known)
            np.multiply(-0.5 * z * z, known, out=pull)
            known *= self.b1
            # A sweep that opens a chain, or this block, follows a σ² that is already known.
            opens = np.arange(-block.start % sweeps, len(z), sweeps)
            given = starts[(block.start + opens) // sweeps]
            if block.start % sweeps:
                opens, given = np.append(0, opens), np.append(sigma2[block.start - 1], given)
            known[opens] -= pull[opens] * given
            pull[opens] = 0
            sigma2[block] = dtbsv(1, band[:, : len(z)], known, trans=1, diag=1, overwrite_x=1)
            before[1:] = sigma2[block][:-1]
            before[opens] = given
            self._to_mu(z, before)
        kept = {"mu": mu.reshape(chains, -1)[:, burn_in:], "sigma2": sigma2.reshape(chains, -1)[:, burn_in:]}
        return Draws(kept, tail_index=self._tail_index())

    def _starts(self, init: ArrayLike | Mapping[str, ArrayLike] | None, chains: int) -> Floats:
        if isinstance(init, Mapping):
            if "sigma2" not in init or init.keys() - {"mu", "sigma2"}:
                raise ValueError(f"init must give 'sigma2', and at most 'mu' besides; it has {list(init)}")
            init = init["sigma2"]
        given = np.ravel(self.b1 / self.a1 if init is None else init).tolist()
        if len(given) not in (1, chains):
            raise ValueError(f"init must be one σ², or one for each of {chains} chains, not {len(given)}")
        return np.full(chains, [number("init", value, above=0) for value in given])
