"""Turn what users pass into clean arrays, or say what is wrong with it."""

import numbers
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

Seed = int | np.random.Generator


def as_points(x: Any, name: str = "x") -> np.ndarray:
    """Finite float64 points of shape (n, d). May share memory with `x`: never write to it."""
    if sparse.issparse(x):
        raise ValueError(f"{name} is sparse; pass {name}.toarray()")
    table = pd.DataFrame(x) if isinstance(x, pd.Series | pd.DataFrame) else _as_table(x, name)
    if 0 in table.shape:
        raise ValueError(f"{name} is empty: it has no {'columns' if len(table) else 'rows'}")
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            _require_numbers(table.iloc[:, position], name)
    if any(dtype.kind == "O" for dtype in table.dtypes):
        table = table.astype(object).where(table.notna(), np.nan)
    points = np.ascontiguousarray(table.to_numpy(dtype=np.float64, na_value=np.nan))
    if not np.isfinite(points).all():
        _refuse_rows(np.isnan(points).any(axis=1), f"{name} has missing values (NaN)")
        _refuse_rows(np.isinf(points).any(axis=1), f"{name} has infinite values")
    return points


def _as_table(x: Any, name: str) -> pd.DataFrame:
    try:
        array = np.asarray(x)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array or a table of rows, not a {type(x).__name__}")
    if array.ndim > 2:
        raise ValueError(f"{name} has {array.ndim} axes; it needs shape (n,) or (n, d)")
    _refuse_masked(x, name)
    return pd.DataFrame(array, copy=False)


def _require_numbers(column: pd.Series, name: str) -> None:
    if column.dtype.kind == "c":
        raise ValueError(f"{name} has complex numbers in column {column.name!r}")
    strays = [v for v in column.dropna() if not isinstance(v, numbers.Real | Decimal | np.bool_)]
    if strays:
        # One stray word turns a whole CSV column into text: show that word, not the first row.
        unreadable = pd.to_numeric(pd.Series(strays, dtype=str), errors="coerce").isna()
        raise ValueError(
            f"column {column.name!r} of {name} is not numeric: it holds "
            f"{str(strays[unreadable.argmax()])!r}. Leave it out or, if it should be numbers, "
            "check sep=, decimal= and na_values= in pandas.read_csv"
        )


def _refuse_masked(values: Any, name: str) -> None:
    if np.ma.isMaskedArray(values) and values.size:
        masked = np.ma.getmaskarray(values).reshape(len(values), -1).any(axis=1)
        _refuse_rows(masked, f"{name} has masked (missing) values")


def _refuse_rows(bad: Any, problem: str) -> None:
    rows = np.flatnonzero(bad)
    if len(rows):
        more = f" and {len(rows) - 5} more" if len(rows) > 5 else ""
        raise ValueError(
            f"{problem} in rows {rows[:5].tolist()}{more}, counting from 0; drop or fill them"
        )


def as_labels(labels: Any, name: str) -> np.ndarray | pd.Series:
    """One label a point, each keeping its type."""
    _refuse_masked(labels, name)
    if isinstance(labels, pd.DataFrame):
        labels = labels.to_numpy()
    if isinstance(labels, np.ndarray):
        if labels.ndim == 0 or labels.shape[1:] not in [(), (1,)]:
            raise ValueError(f"{name} must hold one label a point, but has shape {labels.shape}")
        labels = np.asarray(labels).reshape(-1)
    elif isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise ValueError(f"{name} must be a sequence of labels, not a {type(labels).__name__}")
    else:
        labels = pd.Series(labels)
    if len(labels) == 0:
        raise ValueError(f"{name} is empty: it has no labels")
    return labels


def encode(labels: Any, name: str = "labels", n: int | None = None) -> tuple[np.ndarray, pd.Index]:
    """Codes 0, 1, ... by first appearance, and the label that each code stands for."""
    labels = as_labels(labels, name)
    if n is not None and len(labels) != n:
        raise ValueError(f"{name} has length {len(labels)}, but there are {n} points")
    try:
        codes, names = pd.factorize(labels)
    except TypeError as error:
        raise ValueError(f"{name} must hold one hashable label a point ({error})") from None
    _refuse_rows(codes < 0, f"{name} has missing values")
    return codes.astype(np.int64, copy=False), pd.Index(names, tupleize_cols=False)


def positive(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}")
    return float(value)


def whole(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(f"rng must be a seed or a numpy Generator, not {rng!r}") from None
