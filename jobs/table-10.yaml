# The paper's Table 1 at 10^4, from a target error alone.
model: u1
lattice: [10, 10, 10, 10]
target_error: 1e-5
seed: 10
