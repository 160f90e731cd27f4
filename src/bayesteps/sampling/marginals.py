"""The exact distribution of one quantity, and the closed forms among them."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayesteps.sampling.inputs import Floats, tails
from bayesteps.sampling.tables import Shown, Table, quantile_levels, summary_table


def plain(values: Any) -> Any:
    """One number as a Python float; more as they are."""
    return float(values) if np.ndim(values) == 0 else values


class Marginal(Shown, ABC):
    """The distribution of one quantity, with the methods of a frozen SciPy distribution.

    A moment that does not exist is ``inf`` if its integral grows without bound, and otherwise ``nan``.

    Attributes
    ----------
    tail_index : float
        Moments exist below this order.
    positive : bool
        Whether the quantity is positive, as a variance is.

    Examples
    --------
    >>> sigma2 = InverseGamma(17, 60.932031)
    >>> round(sigma2.mean(), 3), [round(end, 3) for end in sigma2.interval(0.95)]
    (3.808, [2.345, 6.153])
    >>> InverseGamma(1, 3).mean()
    inf
    """

    tail_index = math.inf
    positive = False

    @abstractmethod
    def _logpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _ppf(self, q: Floats) -> Floats: ...

    @abstractmethod
    def _mean(self) -> Any: ...

    @abstractmethod
    def _std(self) -> Any: ...

    def _on_support(self, method: Any, x: ArrayLike, below: float, above: float) -> Any:
        x = np.asarray(x, dtype=float)
        low, high = x <= (0 if self.positive else -np.inf), x == np.inf
        with np.errstate(all="ignore"):
            inside = method(np.where(low | high | np.isnan(x), 1.0, x))
        return plain(np.select([low, high, np.isnan(x)], [below, above, np.nan], inside))

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density at ``x``."""
        return self._on_support(self._logpdf, x, -np.inf, -np.inf)

    def pdf(self, x: ArrayLike) -> Any:
        """The density at ``x``."""
        return plain(np.exp(self.logpdf(x)))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of ``x`` or less."""
        return self._on_support(self._cdf, x, 0.0, 1.0)

    def ppf(self, q: ArrayLike) -> Any:
        """The quantile: the value below which lies probability ``q``."""
        q = np.asarray(q, dtype=float)
        if not (valid := (q >= 0) & (q <= 1)).all():
            raise ValueError(f"q must lie between 0 and 1, not {q[~valid].flat[0]:g}")
        with np.errstate(all="ignore"):
            inside = self._ppf(np.where((q == 0) | (q == 1), 0.5, q))
        return plain(np.where(q == 0, 0 if self.positive else -np.inf, np.where(q == 1, np.inf, inside)))

    def median(self) -> float:
        """The median, which always exists."""
        return self.ppf(0.5)

    def interval(self, p: float = 0.95) -> tuple[float, float]:
        """The central interval that holds probability ``p``."""
        low, high = self.ppf(tails(p))
        return float(low), float(high)

    def mean(self) -> float:
        """The mean."""
        if self.tail_index <= 1:
            return math.inf if self.positive else math.nan
        return plain(self._mean())

    def std(self) -> float:
        """The standard deviation."""
        if self.tail_index <= 2:
            return math.inf if self.positive or self.tail_index > 1 else math.nan
        return plain(self._std())

    def var(self) -> float:
        """The variance."""
        sd = self.std()
        return sd * sd

    def _figures(self, p: float) -> list[float]:
        """A row of a summary."""
        return [self.mean(), self.std(), *self.ppf(quantile_levels(p))]

    def _table(self) -> Table:
        return summary_table([self._name()], [self._figures(0.95)], 0.95, {self._name(): self.tail_index})

    def _name(self) -> str:
        return "marginal"


class Scaled(Marginal):
    """The law of ``loc + scale * X``, for X with the law ``standard``."""

    def __init__(self, standard: Marginal, loc: Any, scale: Any) -> None:
        self.standard, self.loc, self.scale = standard, loc, scale
        self.tail_index, self.positive = standard.tail_index, standard.positive

    def _logpdf(self, x: Floats) -> Floats:
        return self.standard._logpdf((x - self.loc) / self.scale) - np.log(self.scale)

    def _cdf(self, x: Floats) -> Floats:
        return self.standard._cdf((x - self.loc) / self.scale)

    def _ppf(self, q: Floats) -> Floats:
        return self.loc + self.scale * self.standard._ppf(q)

    def _mean(self) -> Any:
        return self.loc + self.scale * self.standard._mean()

    def _std(self) -> Any:
        return self.scale * self.standard._std()


class StandardNormal(Marginal):
    """N(0, 1)."""

    def _logpdf(self, x: Floats) -> Floats:
        return -0.5 * (x * x + math.log(2 * math.pi))

    def _cdf(self, x: Floats) -> Floats:
        return special.ndtr(x)

    def _ppf(self, q: Floats) -> Floats:
        return special.ndtri(q)

    def _mean(self) -> float:
        return 0.0

    def _std(self) -> float:
        return 1.0


class StandardT(Marginal):
    """Student's t with ``df`` degrees of freedom."""

    def __init__(self, df: float) -> None:
        self.df = self.tail_index = df

    def _logpdf(self, x: Floats) -> Floats:
        constant = math.log(special.poch(self.df / 2, 0.5) / math.sqrt(self.df * math.pi))
        return constant - (self.df + 1) / 2 * np.log1p(x * x / self.df)

    def _cdf(self, x: Floats) -> Floats:
        if self.df < 5_000:
            return special.stdtr(self.df, x)
        # So near the normal, two terms of the series for the equivalent z are as exact, and far faster.
        a = self.df - 0.5
        y = a * np.log1p(x * x / self.df)
        return special.ndtr(np.copysign(np.sqrt(y) * (1 + (y + 3) / (48 * a * a)), x))

    def _ppf(self, q: Floats) -> Floats:
        # With a fraction of a degree of freedom, quantiles pass 1e150, where SciPy's inverse stops.
        # Out there the tail is a power law to every digit.
        a = self.df / 2
        log_far = (
            0.5 * math.log(self.df)
            - (np.log(np.minimum(q, 1 - q) * self.df) + special.betaln(a, 0.5)) / self.df
        )
        return np.where(log_far > 50, np.sign(q - 0.5) * np.exp(log_far), special.stdtrit(self.df, q))

    def _mean(self) -> float:
        return 0.0

    def _std(self) -> float:
        return math.sqrt(self.df / (self.df - 2))


class GammaPower(Marginal):
    """The law of G to the power ``-power``, for G ~ Gamma(shape): 1 gives a variance and ½ an sd."""

    positive = True

    def __init__(self, shape: float, power: float = 1.0) -> None:
        self.shape, self.power, self.tail_index = shape, power, shape / power

    def _logpdf(self, x: Floats) -> Floats:
        log_x = np.log(x)
        log_g = -log_x / self.power
        return self.shape * log_g - np.exp(log_g) - log_x - math.lgamma(self.shape) - math.log(self.power)

    def _cdf(self, x: Floats) -> Floats:
        return special.gammaincc(self.shape, x ** (-1 / self.power))

    def _ppf(self, q: Floats) -> Floats:
        return special.gammainccinv(self.shape, q) ** -self.power

    def _mean(self) -> float:
        return 1 / special.poch(self.shape - self.power, self.power)

    def _std(self) -> float:
        if self.power == 1:
            return self._mean() / math.sqrt(self.shape - 2)
        second = 1 / special.poch(self.shape - 2 * self.power, 2 * self.power)
        return math.sqrt(max(second - self._mean() ** 2, 0))


class StudentT(Scaled):
    """Student's t with ``df`` degrees of freedom, centre ``loc`` and scale ``scale``."""

    def __init__(self, df: float, loc: float, scale: float) -> None:
        super().__init__(StandardT(df), loc, scale)
        self.df = df

    def _name(self) -> str:
        return f"t(df={self.df:.6g})"


class InverseGamma(Scaled):
    """IG(shape, scale), whose density is proportional to ``x**-(shape + 1) * exp(-scale / x)``."""

    def __init__(self, shape: float, scale: float) -> None:
        super().__init__(GammaPower(shape), 0.0, scale)
        self.shape = shape

    def _name(self) -> str:
        return f"IG({self.shape:.6g}, {self.scale:.6g})"
