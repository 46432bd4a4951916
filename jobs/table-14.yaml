# The paper's Table 1 at 14^4, from a target error alone.
model: u1
lattice: [14, 14, 14, 14]
target_error: 1e-5
seed: 14
