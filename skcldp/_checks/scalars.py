"""Checks of single arguments. Each message names the argument, its value and what is right."""

import math
import numbers
import reprlib
import sys
from collections.abc import Collection
from typing import Any

import numpy as np


def shown(value: object) -> str:
    """Return a short form of `value` for a message."""
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    text = reprlib.repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 120 else f"{text[:117]}..."  # reprlib bounds each level alone


def _within(name: str, value: Any, low: float, high: float, wanted: str) -> Any:
    if getattr(value, "chunks", None) == ():
        raise TypeError(f"{name} must be {wanted}, got a Dask array; call its compute method")
    if getattr(value, "dims", None) == ():  # a number from xarray, such as a mean
        value = np.asarray(value)
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item() if value.dtype.kind != "f" else float(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be {wanted}, got {shown(value)}")
    number: Any = value
    if not low <= number <= high or abs(number) == math.inf:
        raise ValueError(f"{name} must be {wanted}, got {shown(value)}")
    return number


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` as an int. Whole floats and NumPy numbers count."""
    if type(value) is int and low <= value <= high:
        return value
    wanted = f"a whole number {_span(low, high)}"
    number = _within(name, value, low, high, wanted)
    if number != int(number):
        raise ValueError(f"{name} must be {wanted}, got {shown(value)}")
    return int(number)


def check_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a finite float."""
    wanted = f"a number {_span(low, high)}"
    return float(_within(name, value, low, min(high, sys.float_info.max), wanted))


def check_flag(name: str, value: object) -> bool:
    """Return `value` as a bool."""
    if isinstance(value, int | np.bool_ | np.integer) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, got {shown(value)}")


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value` in lower case, which must be one of `choices`."""
    if isinstance(value, str) and value.lower() in choices:
        return value.lower()
    kind = ValueError if isinstance(value, str) else TypeError
    raise kind(f"{name} must be one of {', '.join(map(repr, choices))}, got {shown(value)}")
