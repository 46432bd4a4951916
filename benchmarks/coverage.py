"""How often one error bar covers the truth, over noisy synthetic runs shaped like U(1) at 8⁴.

python -m benchmarks.coverage [SETS [INTERVALS]]
"""

import sys

from scipy import stats

from tests.support.synthetic import coverage


def main(sets: int = 1000, intervals: int = 40) -> None:
    found = {repeats: coverage(repeats, sets, intervals, resamples=250) for repeats in (8, 20)}
    print("| | 8 repeats | 20 repeats |\n|---|---|---|")
    print(f"| Student's t | {' | '.join(f'{2 * stats.t.cdf(1, n - 1) - 1:.1%}' for n in found)} |")
    for name in found[8]:
        cells = (f"{f[name][0]:.1%} (given in {f[name][1]:.1%})" for f in found.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
