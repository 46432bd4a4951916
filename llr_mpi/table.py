"""A table of slopes from another LLR code, as it is stored once imported."""

from pydantic import BaseModel


class Table(BaseModel):
    """a[repeat][row] at the rising energies per term `energy`."""

    terms: int
    lattice: list[int] | None
    energy: list[float]
    a: list[list[float]]
