"""How a periodic lattice is cut into equal sub-lattices, one for each vector lane."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

MAX_LANES = 16
CACHE_LINE = 64


def row_width(lanes: int) -> int:
    """The lanes rounded up to a power of two, so that a row is one aligned load."""
    return 1 << (lanes - 1).bit_length()


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> NDArray:
    """Zeros that start on a cache line, so that no row straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


@dataclass(frozen=True)
class Tiling:
    """A lattice of `extents`. A cell is one site of the sub-lattice, in all lanes at once."""

    extents: tuple[int, ...]

    @cached_property
    def cuts(self) -> tuple[int, ...]:
        """The parts in each direction: as many lanes as possible, then the most even cut.

        A part is at least two sites long, so that the sites of one cell are never neighbours.
        """
        choices = [
            [parts for parts in range(1, MAX_LANES + 1) if n % parts == 0 and n >= 2 * parts]
            for n in self.extents
        ]
        allowed = (cuts for cuts in itertools.product(*choices) if math.prod(cuts) <= MAX_LANES)
        return max(allowed, key=lambda cuts: (math.prod(cuts), -max(cuts), cuts))

    @property
    def lanes(self) -> int:
        return math.prod(self.cuts)

    @property
    def width(self) -> int:
        return row_width(self.lanes)

    @property
    def shape(self) -> tuple[int, ...]:
        """The extents of a sub-lattice."""
        return tuple(n // parts for n, parts in zip(self.extents, self.cuts, strict=True))

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    def steps(self) -> NDArray[np.int32]:
        """steps[x, 0, mu] and steps[x, 1, mu] lead from cell x one site ahead and one behind.

        A step with the wrong sign wraps round the sub-lattice, and so into another lane.
        """
        index = np.arange(self.cells, dtype=np.int32).reshape(self.shape)
        steps = np.empty((self.cells, 2, index.ndim), np.int32)
        for (side, shift), mu in itertools.product(enumerate((-1, 1)), range(index.ndim)):
            steps[:, side, mu] = (np.roll(index, shift, mu) - index).ravel()
        return steps

    def sites(self) -> NDArray[np.int32]:
        """sites[x, lane] is the C-ordered index, in the whole lattice, of that lane of cell x."""
        split = [n for pair in zip(self.cuts, self.shape, strict=True) for n in pair]
        index = np.arange(math.prod(self.extents), dtype=np.int32).reshape(split)
        axes = [*range(1, len(split), 2), *range(0, len(split), 2)]
        return np.ascontiguousarray(index.transpose(axes).reshape(self.cells, self.lanes))
