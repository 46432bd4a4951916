# The paper's Table 1 at 16^4, from a target error alone.
model: u1
lattice: [16, 16, 16, 16]
target_error: 1e-5
seed: 16
