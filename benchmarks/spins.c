/* Ising and Potts spins on a square lattice in plain C, for comparison.
 *
 * cc -O3 -march=native -DL=64 -DQ=10 spins.c -o spins -lm && ./spins COUPLING SWEEPS
 *
 * The coupling multiplies the number of equal pairs. Sites are visited in a fixed order, with
 * tables for neighbours and weights, and no energy interval. It prints nanoseconds a spin.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int spin[L * L], next[L * L][4];
static double weight[9]; /* exp(coupling (k - 4)) */
static double chances[2][5]; /* to flip one of two states, by rule and equal neighbours */
static uint64_t state[4] = {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 1};

static inline double uniform(void) { /* xoshiro256+ */
    uint64_t sum = state[0] + state[3], shifted = state[1] << 17;
    state[2] ^= state[0], state[3] ^= state[1], state[1] ^= state[2], state[0] ^= state[3];
    state[2] ^= shifted, state[3] = state[3] << 45 | state[3] >> 19;
    return (sum >> 11) * 0x1p-53;
}

static inline int matches(int x, int s) {
    int n = 0;
    for (int j = 0; j < 4; j++) n += spin[next[x][j]] == s;
    return n;
}

static inline long flip(int x, const double *chance) {
    int n = matches(x, spin[x]);
    if (uniform() >= chance[n]) return 0;
    spin[x] = 1 - spin[x];
    return 4 - 2 * n;
}

static long metropolis(int x) {
    if (Q == 2) return flip(x, chances[0]);
    int trial = (spin[x] + 1 + (int)((Q - 1) * uniform())) % Q;
    int gain = matches(x, trial) - matches(x, spin[x]);
    if (gain < 0 && uniform() >= weight[4 + gain]) return 0;
    spin[x] = trial;
    return gain;
}

static long heat_bath(int x) {
    if (Q == 2) return flip(x, chances[1]);
    int count[Q] = {0}, old = spin[x], s = 0;
    double sum[Q], total = 0;
    for (int j = 0; j < 4; j++) count[spin[next[x][j]]]++;
    for (int k = 0; k < Q; k++) sum[k] = total += weight[4 + count[k]];
    for (double drawn = total * uniform(); s < Q - 1 && sum[s] <= drawn;) s++;
    spin[x] = s;
    return count[s] - count[old];
}

static inline void timed(const char *name, long (*update)(int), int sweeps, long *pairs) {
    double mean = 0;
    clock_t start = clock();
    for (int sweep = 0; sweep < sweeps; sweep++, mean += *pairs)
        for (int x = 0; x < L * L; x++) *pairs += update(x);
    double ns = 1e9 * (clock() - start) / CLOCKS_PER_SEC / sweeps / (L * L);
    printf("\"%s\": {\"ns\": %.3f, \"equal_pairs\": %.4f}", name, ns, mean / sweeps / (2 * L * L));
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    for (int k = 0; k < 9; k++) weight[k] = exp(atof(argv[1]) * (k - 4));
    for (int n = 0; n < 5; n++)
        chances[0][n] = weight[8 - 2 * n], chances[1][n] = 1 / (1 + weight[2 * n]);
    for (int x = 0; x < L * L; x++) {
        int row = x / L, column = x % L;
        next[x][0] = row * L + (column + 1) % L, next[x][1] = row * L + (column + L - 1) % L;
        next[x][2] = (row + 1) % L * L + column, next[x][3] = (row + L - 1) % L * L + column;
    }
    long pairs = 2 * L * L;
    printf("{");
    timed("heat-bath", heat_bath, atoi(argv[2]), &pairs);
    printf(", ");
    timed("metropolis", metropolis, atoi(argv[2]), &pairs);
    printf("}\n");
}
