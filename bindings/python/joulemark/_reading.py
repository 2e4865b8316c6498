"""A figure with its uncertainty, and arithmetic that never understates it."""

from __future__ import annotations

import ctypes
import dataclasses
import math
import numbers
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._library import CReading, lib

FLAGS = (
    "partial",
    "below-resolution",
    "integrated",
    "gap",
    "shared",
    "estimated",
    "unsynchronised",
)

# A ± of this part of the value, or more, is below resolution, as in the library.
_RESOLVED = 0.1

_PRODUCT_UNITS = {("W", "s"): "J", ("s", "W"): "J"}
_QUOTIENT_UNITS = {("J", "s"): "W", ("J", "W"): "s"}

_FORMAT = re.compile(
    r"(?P<align>.?[<>^])?(?P<sign>[-+ ]?)(?P<width>\d*)(?P<group>[,_]?)"
    r"(?:\.(?P<precision>\d+))?(?P<type>[eEfFgG%]?)",
    re.DOTALL,
)


def known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def bit_names(bits: int, names: Sequence[str]) -> list[str]:
    return [name for bit, name in enumerate(names) if bits >> bit & 1]


@dataclass(frozen=True)
class Data:
    def to_dict(self) -> dict[str, Any]:
        """Only what json.dumps() can write."""
        return dataclasses.asdict(
            self, dict_factory=lambda items: {k: v for k, v in items if k != "unit"}
        )


@dataclass(frozen=True)
class Reading(Data):
    """A value with the half-width of its 95 % interval. Both are None if it is missing.

    Arithmetic gives a reading whose interval holds every outcome of the operands' intervals,
    since readings of one sensor often err together. <, >, min() and max() go by the value.
    """

    value: float | None
    uncertainty: float | None
    flags: list[str]
    reason: str | None = None
    unit: str = field(default="", compare=False, repr=False)

    # Makes NumPy's scalars leave the arithmetic to this class.
    __array_ufunc__ = None

    def __float__(self) -> float:
        """NaN if it is missing."""
        return math.nan if self.value is None else float(self.value)

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __str__(self) -> str:
        if self.value is None:
            return f"n/a ({self.reason})" if self.reason else "n/a"
        return figure(self) + (f" ({', '.join(self.flags)})" if self.flags else "")

    def __format__(self, spec: str) -> str:
        """The precision applies to both numbers, and the width to the whole."""
        parts = _FORMAT.fullmatch(spec)
        if not parts:
            raise ValueError(f"a reading cannot be formatted with {spec!r}")
        if not (parts["precision"] or parts["type"]):
            text = str(self)
        elif self.value is None:
            text = "n/a"
        else:
            number = spec[parts.start("group") :]
            text = format(self.value, parts["sign"] + number)
            if self.uncertainty:
                text += " ± " + format(_rounded_up(self.uncertainty, parts), number)
        return format(text, (parts["align"] or ">") + parts["width"])

    def __add__(self, other: Reading | float) -> Reading:
        return _combine(operator.add, self, other)

    def __radd__(self, other: float) -> Reading:
        return _combine(operator.add, other, self)

    def __sub__(self, other: Reading | float) -> Reading:
        return _combine(operator.sub, self, other)

    def __rsub__(self, other: float) -> Reading:
        return _combine(operator.sub, other, self)

    def __mul__(self, other: Reading | float) -> Reading:
        return _combine(operator.mul, self, other)

    def __rmul__(self, other: float) -> Reading:
        return _combine(operator.mul, other, self)

    def __truediv__(self, other: Reading | float) -> Reading:
        return _combine(operator.truediv, self, other)

    def __rtruediv__(self, other: float) -> Reading:
        return _combine(operator.truediv, other, self)

    def __neg__(self) -> Reading:
        return self * -1

    def __abs__(self) -> Reading:
        return -self if self < 0 else self

    def __lt__(self, other: Reading | float) -> bool:
        return float(self) < float(other)

    def __le__(self, other: Reading | float) -> bool:
        return float(self) <= float(other)

    def __gt__(self, other: Reading | float) -> bool:
        return float(self) > float(other)

    def __ge__(self, other: Reading | float) -> bool:
        return float(self) >= float(other)


def figure(reading: Reading) -> str:
    """As the tables show it, such as "12.30 ± 0.45 mJ"."""
    text = ctypes.create_string_buffer(256)
    lib.jm_private_figure(
        text,
        ctypes.c_size_t(len(text)),
        ctypes.c_double(float(reading)),
        ctypes.c_double(reading.uncertainty or 0),
        reading.unit.encode(errors="replace"),
    )
    return text.value.decode(errors="replace")


def _rounded_up(uncertainty: float, parts: re.Match[str]) -> float:
    """With a fixed number of decimals, a small ± would otherwise read as 0."""
    if parts["type"] not in ("f", "F", "%"):
        return uncertainty
    step = 10.0 ** -(int(parts["precision"] or 6) + 2 * (parts["type"] == "%"))
    return max(1, math.ceil(round(uncertainty / step, 6))) * step


def _unit_of(operation: object, a: str, b: str) -> str:
    if operation is operator.mul:
        return _PRODUCT_UNITS.get((a, b), f"{a}·{b}" if a and b else a or b)
    if operation is operator.truediv:
        divisor = f"({b})" if "/" in b or "·" in b else b
        return "" if a == b else _QUOTIENT_UNITS.get((a, b), f"{a or 1}/{divisor}" if b else a)
    if a and b and a != b:
        raise ValueError(f"cannot add or subtract readings in {a} and {b}")
    return a or b


def _combine(operation: Callable[[float, float], float], left: object, right: object) -> Reading:
    a, b = (Reading(float(x), 0, []) if isinstance(x, numbers.Real) else x for x in (left, right))
    if not (isinstance(a, Reading) and isinstance(b, Reading)):
        return NotImplemented  # type: ignore[no-any-return]
    unit = _unit_of(operation, a.unit, b.unit)
    flags = list(dict.fromkeys(a.flags + b.flags))
    if a.value is None or b.value is None:
        return Reading(None, None, flags, a.reason if a.value is None else b.reason, unit)
    is_mixed = ("estimated" in a.flags) != ("estimated" in b.flags)
    if operation is operator.add and is_mixed and a.unit and b.unit and a.value and b.value:
        raise ValueError("an estimate cannot be added to what is measured")
    of_a, of_b = a.uncertainty or 0, b.uncertainty or 0
    if operation is operator.truediv and of_b > 0 and of_b >= abs(b.value):
        return Reading(None, None, flags, "the divisor may be 0", unit)
    value = operation(a.value, b.value)
    if operation is operator.mul:
        uncertainty = abs(a.value) * of_b + abs(b.value) * of_a + of_a * of_b
    elif operation is operator.truediv:
        uncertainty = (of_a + abs(value) * of_b) / (abs(b.value) - of_b)
    else:
        uncertainty = of_a + of_b
    # An estimate is always wide, and no more readings would narrow it.
    if uncertainty > 0 and uncertainty >= _RESOLVED * abs(value) and "estimated" not in flags:
        flags = list(dict.fromkeys([*flags, "below-resolution"]))
    return Reading(known(value), known(uncertainty), flags, None, unit)


def flagged(reading: Reading, flag: str) -> Reading:
    return dataclasses.replace(reading, flags=list(dict.fromkeys([*reading.flags, flag])))


def sum_of_known(readings: Iterable[Reading]) -> Reading:
    """A sum that lacks some of its terms is partial, and one that lacks all is missing."""
    terms = list(readings)
    present = [term for term in terms if term.value is not None]
    if not present:
        return terms[0]
    total = sum(present[1:], present[0])
    return flagged(total, "partial") if len(present) < len(terms) else total


def reading_from_c(reading: CReading, unit: str) -> Reading:
    flags = bit_names(reading.flags, FLAGS)
    return Reading(known(reading.value), known(reading.uncertainty), flags, None, unit)


def reading_from_json(quantity: Mapping[str, Any], unit: str) -> Reading:
    return Reading(
        quantity["value"], quantity["uncertainty"], quantity["flags"], quantity.get("reason"), unit
    )
