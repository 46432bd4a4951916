"""The second estimate of a, which shares no algebra with Robbins–Monro."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.density import Density, spline
from llr_mpi.analysis.significance import groups_away_from_zero
from llr_mpi.analysis.slopes import Check
from llr_mpi.intervals import Intervals

LINKS_IN_A_TERM = 4


def _implied(intervals: Intervals, g: NDArray) -> NDArray:
    """Integration by parts gives −a = (4E + dG/dE)/G, with G = ⟨Σ_links (Im U S)²⟩.

    It is made linear about the mean of g[…, interval]. Otherwise the noise of each row would
    bias its 1/G, and all repeats would share that bias.
    """
    mean = g.reshape(-1, len(intervals)).mean(axis=0)
    rise, mean_rise = (spline(intervals, values)(intervals.centre, 1) for values in (g, mean))
    a = -(LINKS_IN_A_TERM * intervals.centre + mean_rise) / mean
    return a - (rise - mean_rise + a * (g - mean)) / mean


def second_slopes(measured: Density, g: NDArray) -> NDArray:
    """The slopes that g[…, interval] implies, blurred as those of Robbins–Monro are.

    G is blurred more than a. Two steps leave it less bias than the analysis will leave in a.
    """
    rows = measured.sharpened().unblurred(g.reshape(-1, g.shape[-1]), steps=2)
    return measured.through(_implied(measured.intervals, rows)).blurred().reshape(g.shape)


def second_estimate(measured: Density, slopes: NDArray, g: NDArray) -> tuple[NDArray, Check]:
    """The mean a that G implies, and its comparison with Robbins–Monro.

    `slopes` and `g` are [repeat, block, interval]. Both are first corrected for the width of the
    intervals, as their biases differ.
    """
    sharp, implied = measured.sharpened(), partial(_implied, measured.intervals)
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
