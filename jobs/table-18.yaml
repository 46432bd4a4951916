# The paper's Table 1 at 18^4, from a target error alone.
model: u1
lattice: [18, 18, 18, 18]
target_error: 1e-5
seed: 18
