"""From the totals of a run that counts its visits to the slopes of ln ρ between levels.

Histograms are pooled over all repeats before any logarithm is taken, which would otherwise bias
each one. A repeat's own slopes are the pooled ones, plus its share of their fluctuation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from llr_mpi.analysis.averages import BLOCKS

FEWEST_VISITS = 30  # to a level, for it to be listed; a rarer one has next to no weight


@dataclass(frozen=True)
class Histogram:
    """A repeat's log_sum[interval, bin], its visits, and share[interval, block, bin] of it."""

    log_sum: NDArray
    visits: NDArray
    share: NDArray

    @classmethod
    def of(cls, totals: dict[str, NDArray]) -> Histogram:
        slots = totals["log_sum"]
        log_sum = np.logaddexp.reduce(slots, axis=1)
        share = np.exp(slots - np.nan_to_num(log_sum, neginf=0)[:, None]).astype(np.float32)
        filled = np.maximum(1, np.isfinite(slots).any(axis=-1).sum(axis=1, keepdims=True))
        block = np.arange(slots.shape[1]) * BLOCKS // filled
        return cls(log_sum, totals["visits"], (block[:, None] == np.c_[:BLOCKS]) @ share)


def _pooled(log_sum: NDArray, visits: NDArray) -> tuple[NDArray, NDArray]:
    """ln ρ in one interval, and each repeat's part of that ρ; from [repeat, bin] of both.

    Each repeat's unknown factor is set so that it weighs as much as its visits.
    """
    lengths, log_share = visits.sum(axis=1), np.log(visits.sum(axis=0) / visits.sum())
    used, parts = lengths > 0, np.zeros_like(log_sum)
    # The first guess is from slopes, which have no such factor, as some repeats may miss some bins.
    rises = np.ma.masked_invalid(np.diff(np.where(visits > 0, log_sum, np.nan))).mean(axis=0)
    log_rho = np.append(0, np.cumsum(rises.filled(np.ma.filled(rises.mean(), 0))))
    for _ in range(8):
        factor = logsumexp(log_sum[used] - log_rho + log_share, axis=1) - np.log(lengths[used])
        scaled = log_sum[used] - factor[:, None]
        log_rho = logsumexp(scaled, axis=0)
    parts[used] = np.exp(scaled - log_rho)
    return log_rho, parts


def joined(
    histograms: list[Histogram], spans: list[slice], wanted: NDArray[np.bool_]
) -> tuple[NDArray, NDArray, NDArray]:
    """The bins seen or `wanted`, rise[repeat, block, k] of ln ρ up to each, and its weight.

    Where intervals overlap, their rises are averaged, with the weight that Poisson counts would
    have. A weight of 0 marks a gap that no interval spans.
    """
    visits, everywhere = np.stack([h.visits for h in histograms]), np.zeros(len(wanted))
    for interval, span in enumerate(spans):
        everywhere[span] += visits[:, interval, : span.stop - span.start].sum(axis=0)
    seen = np.flatnonzero(wanted | (everywhere >= FEWEST_VISITS))
    rise, weight = np.zeros((len(histograms), BLOCKS, len(seen))), np.zeros(len(seen))
    for interval, span in enumerate(spans):
        k = np.arange(*np.searchsorted(seen, [span.start, span.stop]))
        counts = visits[:, interval, seen[k] - span.start].sum(axis=0)
        k, counts = k[counts > 0], counts[counts > 0]
        if len(k) < 2:
            continue
        own = seen[k] - span.start
        log_sum = np.stack([h.log_sum[interval, own] for h in histograms])
        log_rho, parts = _pooled(log_sum, visits[:, interval, own])
        shares = np.stack([h.share[interval][:, own] for h in histograms]) * parts[:, None]
        poisson = (np.diff(k) == 1) / (1 / counts[1:] + 1 / counts[:-1])
        rise[..., k[1:]] += poisson * np.diff(log_rho + shares * len(histograms) * BLOCKS)
        weight[k[1:]] += poisson
    return seen, rise / np.maximum(weight, 1e-300), weight


def bin_correction(log_rho: NDArray, tilt: NDArray) -> NDArray:
    """What turns a continuous model's bins into values of ln ρ at their centres.

    A bin holds ∫ ρ exp(βx) dx, where `tilt` is β times its width h. That exceeds h ρ by the
    factor sinh(y)/y · exp(h² a′/24), with 2y = h (a + β).
    """
    y = np.abs(np.gradient(log_rho) + tilt) / 2 + 1e-9
    bend = np.pad(np.diff(log_rho, 2), 1, mode="edge")
    return -(y + np.log(-np.expm1(-2 * y) / (2 * y))) - bend / 24
