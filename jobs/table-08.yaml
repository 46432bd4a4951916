# The paper's Table 1 at 8^4, from a target error alone.
model: u1
lattice: [8, 8, 8, 8]
target_error: 1e-5
seed: 8
