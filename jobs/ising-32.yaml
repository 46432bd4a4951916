# Every level of the 32 x 32 Ising model, in a few seconds.
model: ising
lattice: [32, 32]
energy_range: [-1, 1]  # per bond
intervals: 48
repeats: 8
sweeps: 2e4
seed: 1
