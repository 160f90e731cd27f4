"""Read grouped data and the labels of groups."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from bayesteps.models.data import require_in_range
from bayesteps.sampling.inputs import Floats, column, index_of, require_finite, unmasked


class GroupSummary(NamedTuple):
    """Grouped data, reduced. ``means`` are less ``origin``, so that a large offset costs no digits."""

    labels: list[Hashable]
    sizes: Floats
    origin: float
    means: Floats
    within: float


def _require_paired(**columns: Any) -> None:
    (first, one), (second, other) = columns.items()
    if len(one) != len(other):
        raise ValueError(f"{first} has {len(one):,} values but {second} has {len(other):,}")
    indexes = index_of(one), index_of(other)
    if all(index is not None for index in indexes) and not indexes[0].equals(indexes[1]):
        raise ValueError(
            f"{first} and {second} have different indexes, so their rows may not match: align them"
        )


def _require_sequence(name: str, labels: Any) -> None:
    if isinstance(labels, str | bytes | set | dict) or not hasattr(labels, "__len__"):
        raise TypeError(f"{name} must be a list or array of labels, not {type(labels).__name__}")
    if getattr(labels, "ndim", 1) != 1:
        raise ValueError(f"{name} must be one-dimensional, but its shape is {labels.shape}: pass one column")


def distinct_labels(name: str, labels: Any) -> list[Hashable]:
    """The labels as plain Python values, refused if two of them would read as one."""
    plain = [label.item() if isinstance(label, np.number | np.str_ | np.bool_) else label for label in labels]
    texts = [str(label).strip() for label in plain]
    if "" in texts:
        raise ValueError(f"{name} holds a blank label: name that group, or drop its rows")
    if len(set(texts)) < len(texts):
        text = Counter(texts).most_common(1)[0][0]
        one, other, *_ = (label for label, same in zip(plain, texts, strict=True) if same == text)
        raise ValueError(f"{name} holds both {one!r} and {other!r}: give each group one label of its own")
    return plain


def read_estimates(
    estimates: ArrayLike, se: ArrayLike, labels: Sequence[Hashable] | None
) -> tuple[Floats, Floats, list[Hashable]]:
    """Check estimates and their standard errors. Labels default to a Series' index, or else to positions."""
    y, errors = column("estimates", estimates), column("se", se)
    _require_paired(estimates=estimates, se=se)
    name = "labels"
    if labels is None and (labels := index_of(estimates)) is not None:
        name = "the index of estimates"
    labels = range(len(y)) if labels is None else labels
    _require_sequence(name, labels)
    _require_paired(estimates=estimates, labels=labels)
    kept = np.arange(len(y))[unmasked(estimates, se)]
    left_out = ~np.isin(np.arange(len(y)), kept)
    for argument, values in (("estimates", y), ("se", errors)):
        if not np.isfinite(values[kept]).all():
            require_finite(argument, np.ma.array(values, mask=left_out))
    if len(bad := kept[errors[kept] <= 0]):
        raise ValueError(f"se must be positive, but se[{bad[0]}] is {errors[bad[0]]:g}")
    every = list(labels)
    return y[kept].astype(float), errors[kept].astype(float), distinct_labels(name, [every[j] for j in kept])


def summarise_groups(y: ArrayLike, groups: ArrayLike) -> GroupSummary:
    """Reduce observations to each group's size and mean, with the groups in order of first appearance."""
    values = column("y", y)
    _require_sequence("groups", groups)
    _require_paired(y=y, groups=groups)
    kept = unmasked(y, groups)
    keys = (
        pd.Series(groups, dtype=object) if isinstance(groups, list | tuple) else pd.Series(groups, copy=False)
    )
    try:
        codes, labels = pd.factorize(keys.iloc[kept])
    except TypeError:
        raise TypeError("groups must hold labels, such as strings or numbers, not lists") from None
    if (codes < 0).any():
        position = np.arange(len(values))[kept][codes.argmin()]
        raise ValueError(f"groups[{position}] is missing: give every observation a label, or drop its row")
    values = values[kept]
    sizes = np.bincount(codes).astype(float)
    # Each group is shifted by one of its own values, so equal values leave exactly no spread.
    shifts = np.empty(len(sizes))
    shifts[codes] = values
    with np.errstate(all="ignore"):
        x = values - shifts[codes]
        means = np.bincount(codes, x) / sizes
        x -= means[codes]
        within = float(np.einsum("i,i", x, x))
    require_in_range(y, within, lambda: bool(x.any()))
    origin = float(shifts[sizes.argmax()]) if len(sizes) else 0.0
    return GroupSummary(distinct_labels("groups", labels), sizes, origin, shifts - origin + means, within)
