"""The kinds of value that the keys of a job file take."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, TypeAdapter

_DECIMAL: TypeAdapter[Decimal] = TypeAdapter(Annotated[Decimal, Field(gt=-(10**30), lt=10**30)])


def _as_number(value: Any) -> Any:
    """Read `1e5` as a number, exactly, so that it can be a count."""
    return _DECIMAL.validate_python(value) if isinstance(value, str | bool) else value


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(f"[{pair[0]:g}, {pair[1]:g}] is reversed or empty: write [low, high]")
    return pair


def _as_word(value: Any) -> Any:
    """`Wang–Landau` and `heat_bath` are as good as `wang-landau` and `heat-bath`."""
    return re.sub("[ _–]", "-", value.lower()) if isinstance(value, str) else value


Word = BeforeValidator(_as_word)
Whole = Annotated[int, BeforeValidator(_as_number)]
Real = Annotated[FiniteFloat, BeforeValidator(_as_number)]
Range = Annotated[tuple[Real, Real], AfterValidator(_rising)]
Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$")]
