"""A model as it is written on paper: its full conditionals are derived, and sampled from.

`network` reads the lines, `conditionals` derives, `values` reads the data, `tape` and `reduction` turn
formulas into arithmetic, `blocks` and `elimination` draw jointly normal unknowns together, `sampler` sweeps,
and `tails` looks for improper posteriors and missing moments.
"""

from bayesteps.models.derived.model import Model

__all__ = ["Model"]
