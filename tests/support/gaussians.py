"""Tables of slopes for which P_β is one Gaussian, or the sum of two."""

import numpy as np
from scipy import special

import llr_mpi

BETA = 1.25  # the coupling at which the Gaussians have the weights given


def gaussians(terms, means, heats, weights, rows=1001, reach=9):
    """e and a, out to `reach` standard deviations. A Gaussian's variance in e is heat/N."""
    means, sigma = np.array(means), np.sqrt(np.array(heats) / terms)
    e = np.linspace(means[0] - reach * sigma[0], means[-1] + reach * sigma[-1], rows)
    z = (e[:, None] - means) / sigma
    share = special.softmax(np.log(weights / sigma) - z**2 / 2, axis=1)
    return e, -(share * z / sigma).sum(axis=1) / terms - BETA


def imported(out, e, repeats, terms, **options):
    """Import a[repeat, row] through a file, as a user would."""
    rows = [
        f"{k},{x!r},{y!r}\n"
        for k, a in enumerate(repeats)
        for x, y in zip(e.tolist(), a.tolist(), strict=True)
    ]
    table = out.with_suffix(".csv")
    table.write_text("repeat,energy,a\n" + "".join(rows))
    llr_mpi.import_table(table, out, terms=terms, **options)
    return out
