# The paper's Table 1 at 12^4, from a target error alone.
model: u1
lattice: [12, 12, 12, 12]
target_error: 1e-5
seed: 12
