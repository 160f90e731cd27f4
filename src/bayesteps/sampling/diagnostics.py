"""How far chains can be trusted: MCSE, ESS and R-hat, as arviz-stats computes them."""

import numpy as np
from scipy import special
lazy from arviz_stats.base import array_stats

from bayesteps.sampling.inputs import Floats
from bayesteps.sampling.tables import code

COLUMNS = ("mcse", "ess_bulk", "ess_tail", "r_hat")
FEWEST_DRAWS = 8
MOST_R_HAT = 1.01
LEAST_ESS = 400


def diagnose(chains: Floats) -> list[float]:
    """The `COLUMNS` for one quantity, of shape (chain, draw); NaN where they cannot be had."""
    if chains.shape[1] < FEWEST_DRAWS or not np.isfinite(chains).all() or np.ptp(chains) == 0:
        return [np.nan] * len(COLUMNS)
    # arviz-stats takes anything narrower than 1e-15 for a constant, so it gets unit-free numbers.
    centred = chains - np.median(chains)
    unit = np.abs(centred).max()
    z = centred / unit
    halves = _halved(z)
    scores = _normal_scores(halves)  # ranking is most of the work, so bulk ESS and R-hat share it
    folded = _normal_scores(np.abs(halves - np.median(halves)))
    with np.errstate(divide="ignore", invalid="ignore"):  # a stuck chain has no variance
        return [
            unit * float(array_stats.mcse(z)),
            float(array_stats.ess(scores, method="identity")),
            float(array_stats.ess(z, method="tail", prob=(0.05, 0.95))),
            max(float(array_stats.rhat(own, method="identity")) for own in (scores, folded)),
        ]


def _halved(chains: Floats) -> Floats:
    """Each half of each chain as a chain of its own, so that a drift shows as disagreement."""
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(values: Floats) -> Floats:
    """Replace each value by the normal quantile of its rank. Equal values share their mean rank."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - (ties - 1) / 2
    return special.ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[place].reshape(values.shape)


def cautions(rows: list[str], diagnostics: Floats) -> list[str]:
    """Say in plain words what the diagnostics, a row of `COLUMNS` for each quantity, hold against them."""
    _, bulk, tail, r_hat = diagnostics.T
    unmixed = r_hat > MOST_R_HAT
    findings = [
        (
            unmixed,
            f"The chains have not mixed: R-hat is above {MOST_R_HAT} for {{}}. "
            "Do not rely on these numbers; run the chains for longer.",
        ),
        (
            ~unmixed & (np.minimum(bulk, tail) < LEAST_ESS),
            f"Too few effective draws: ESS is below {LEAST_ESS} for {{}}. Run the chains for longer.",
        ),
        (
            np.isnan(r_hat),
            "Mixing cannot be judged for {}: the draws are too few, never change or are not all finite.",
        ),
    ]
    notes = []
    for found, text in findings:
        if names := [code(rows[row]) for row in np.flatnonzero(found)]:
            more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            notes.append(text.format(", ".join(names[:5]) + more))
    return notes
