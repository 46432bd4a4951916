# The paper's Table 1 at 20^4, from a target error alone.
model: u1
lattice: [20, 20, 20, 20]
target_error: 1e-5
seed: 20
