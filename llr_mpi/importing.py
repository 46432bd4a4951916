"""`import`: read a table of slopes from another LLR code, as an editor or spreadsheet saves it."""

import csv
import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from llr_mpi.analysis.density import FEWEST_INTERVALS
from llr_mpi.errors import InputError
from llr_mpi.job import MAX_INTERVALS
from llr_mpi.storage.folder import Folder
from llr_mpi.table import Table

MAX_BYTES = 2**26
MAX_TERMS = 10**12
LARGEST_ENERGY, LARGEST_SLOPE, LARGEST_HEAT = 100, 1e4, 1e4  # far beyond any lattice model's

ENERGIES, SLOPE_SIGNS = ("energy", "plaq"), {"a": 1, "beta": -1}
SEPARATORS = (",", ";", "\t", "|", " ")
COMMENT = re.compile(
    r"\s*#(?![^\s\d.,+-][^\s,;|]*[\s,;|]+[-+]?[\d#])"
)  # but no row that starts #N/A


def import_table(
    table: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    terms: int,
    lattice: Sequence[int] | None = None,
) -> None:
    """Store a table in the folder `out`, for `analyze`, `report`, `export` and `extrapolate`.

    `terms` is N, the number of plaquettes or bonds. `lattice` is for the interface tension.
    """
    if not 1 <= terms <= MAX_TERMS:
        raise InputError(f"terms must be from 1 to {MAX_TERMS:.0e}, not {terms}")
    if lattice and (min(lattice) < 1 or terms % math.prod(lattice)):
        raise InputError(f"terms, {terms}, is no multiple of the sites of the lattice {lattice}")
    try:
        energy, a, column = _columns(_text(Path(table)))
        _check_sense(energy, a.mean(axis=0), column)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{table}: {error}") from None
    shape = list(lattice) if lattice else None
    Folder(out).store_table(Table(terms=terms, lattice=shape, energy=energy.tolist(), a=a.tolist()))


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read the table: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise ValueError(f"a table is at most {MAX_BYTES:,} bytes")
    # Names and numbers are ASCII, so other characters, in whatever encoding, do not matter.
    text = content.decode(json.detect_encoding(content), errors="replace")
    return text.replace("\xa0", " ").replace("−", "-")


def _cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """The header, in lower case, and then each row that has content; with their line numbers."""
    separator, header = "", list[str]()
    for number, line in enumerate(text.splitlines(), 1):
        if separator:
            cells = [] if COMMENT.match(line) else _cells(line, separator)
            if any(cells) and [cell.lower() for cell in cells] != header:  # as after `cat a b`
                yield number, cells
            continue
        for candidate in SEPARATORS:
            header = _cells(line.lower().lstrip("# "), candidate)
            prose = candidate == " " and len(set(header) - {*ENERGIES, *SLOPE_SIGNS, "repeat"}) > 0
            if set(header) & set(ENERGIES) and set(header) & set(SLOPE_SIGNS):
                if prose and not _numbers_follow(text, number, len(header)):
                    continue  # a title such as "energy against beta"
                separator = candidate
                yield number, header
                break
    if not separator:
        raise ValueError("no line names the columns: `energy` or `plaq`, and `a` or `beta`")


def _numbers_follow(text: str, number: int, count: int) -> bool:
    following = next((line for line in text.splitlines()[number:] if line.strip()), "")
    return len(following.split()) == count and bool(re.match(r"\s*[-+.\d]", following))


def _number(cell: str, line: int, column: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d{1,2})?", cell):
        raise ValueError(f"line {line}: {column} is {cell[:30]!r}, which is not a number")
    return float(cell.lower().replace(",", ".").replace("d", "e"))


def _one_of(header: list[str], names: Sequence[str]) -> str:
    present = [name for name in header if name in names]
    if len(present) > 1:
        raise ValueError(f"the columns {' and '.join(present)} say the same thing: keep one")
    return present[0] if present else ""


def _columns(text: str) -> tuple[np.ndarray, np.ndarray, str]:
    """Rising energies, a[repeat, energy], and the name of the slope's column."""
    rows = _rows(text)
    _, header = next(rows)
    energy, slope, repeat = (_one_of(header, list(n)) for n in (ENERGIES, SLOPE_SIGNS, ["repeat"]))
    repeats: dict[str, dict[float, float]] = defaultdict(dict)
    for line, cells in rows:
        if any(cells[len(header) :]) or any(header[len(cells) :]):
            raise ValueError(f"line {line} has {len(cells)} columns, and the header {len(header)}")
        row = dict(zip(header, cells, strict=False))
        if repeat and not row[repeat]:
            raise ValueError(f"line {line}: repeat is empty")
        slopes, e = repeats[row[repeat] if repeat else ""], _number(row[energy], line, energy)
        if e in slopes:
            raise ValueError(
                f"line {line}: {energy} {e} comes twice; a column `repeat` parts repeats"
            )
        slopes[e] = SLOPE_SIGNS[slope] * _number(row[slope], line, slope)

    energies = sorted({e for slopes in repeats.values() for e in slopes})
    for name, slopes in repeats.items():
        if missing := [e for e in energies if e not in slopes]:
            raise ValueError(f"repeat {name} has no row with {energy} {missing[0]}, as others have")
    if not FEWEST_INTERVALS <= len(energies) <= MAX_INTERVALS:
        raise ValueError(
            f"it has {len(energies)} energies, not {FEWEST_INTERVALS} to {MAX_INTERVALS}"
        )
    # Sorted by content, so that neither the order of the rows nor the labels change a result.
    a = sorted([slopes[e] for e in energies] for slopes in repeats.values())
    if len(set(map(tuple, a))) < len(a):
        raise ValueError("two repeats have the same slopes, which would shrink the errors falsely")
    return np.array(energies), np.array(a), slope


def _check_sense(energy: np.ndarray, a: np.ndarray, column: str) -> None:
    """The coupling −a rises with e overall, and the mean slope of e(β) is a specific heat."""
    outer = max(1, len(a) // 32)
    rise = a[:outer].mean() - a[-outer:].mean()
    if np.abs(energy).max() > LARGEST_ENERGY:
        raise ValueError(f"energies reach {np.abs(energy).max():g}: give e = E/N, per term")
    if np.abs(a).max() > LARGEST_SLOPE or np.ptp(energy) > LARGEST_HEAT * np.ptp(a):
        raise ValueError(
            f"the scale of {column} makes no sense: its modulus is up to {np.abs(a).max():g}. It "
            "must be the slope of ln ρ by E itself, the size of a coupling, with no factor of N"
        )
    if rise <= 0:
        raise ValueError(
            f"the sign of {column} makes no sense: a = d ln ρ/dE must fall as the energy rises, "
            f"and beta = −a must rise. Should the column be `{'beta' if column == 'a' else 'a'}`?"
        )
