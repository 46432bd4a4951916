"""The second estimate of a, which shares no algebra with Robbins–Monro."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.density import Density, spline
from llr_mpi.analysis.significance import groups_away_from_zero
from llr_mpi.analysis.slopes import Check

LINKS_IN_A_TERM = 4


def second_estimate(measured: Density, slopes: NDArray, g: NDArray) -> tuple[NDArray, Check]:
    """The mean a that G = ⟨Σ_links (Im U S)²⟩ implies, and its comparison with Robbins–Monro.

    Integration by parts gives −a = (4E + dG/dE)/G. `slopes` and `g` are [repeat, block,
    interval]. Both are first corrected for the width of the intervals, as their biases differ.
    """
    centre, sharp = measured.intervals.centre, measured.sharpened()

    def implied(values: NDArray) -> NDArray:
        return -(LINKS_IN_A_TERM * centre + spline(measured.intervals, values)(centre, 1)) / values

    g_mean = g.mean(axis=(0, 1))[None]
    g_sharp = sharp.unblurred(g_mean)
    corrections = sharp.a - measured.a, implied(g_sharp) - implied(g_mean)
    difference = implied(g) + corrections[1] - slopes - corrections[0]

    def variance(groups: NDArray) -> NDArray:
        blocks = groups.var(axis=1, ddof=1).mean(axis=0) / BLOCKS
        return np.maximum(blocks, groups.mean(axis=1).var(axis=0, ddof=min(1, len(groups) - 1)))

    # What is left of either bias is smaller than its correction.
    mean, slack = difference.mean(axis=(0, 1)), sum(np.abs(c[0]) for c in corrections)
    excess = difference - np.clip(mean, -slack, slack)
    contrast = [lambda groups: (groups.mean(axis=(0, 1)), variance(groups) / len(groups))]
    where = groups_away_from_zero(excess, contrast, (BLOCKS - 1) * len(g))

    overall = difference.mean(axis=-1, keepdims=True)
    error = np.sqrt(variance(overall)[0] / len(g))
    return measured.a[0] + mean, Check(
        "second_estimate",
        "a second estimate of a that disagrees",
        where,
        "Use more intervals and raise thermalisation; if it remains, the sampler is at fault",
        f"it differs from Robbins–Monro by {overall.mean():+.1e} ± {error:.1e}, on average",
    )
