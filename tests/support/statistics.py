"""What "agrees" means."""

import numpy as np
from scipy import stats


def limit(repeats, comparisons=1):
    """3.5σ by Student's t, allowing for the number of comparisons."""
    return stats.t.isf(stats.norm.sf(3.5) / comparisons, repeats - 1)


def pull(estimate, reference, reference_error=0.0):
    return (estimate.value - reference) / np.hypot(estimate.error, reference_error)
