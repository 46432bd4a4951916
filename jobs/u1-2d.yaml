# Two dimensions, in seconds. At beta = 1, exactly, e = 0.446390 and C = 0.354346.
model: u1
lattice: [16, 16]
energy_range: [0.2, 0.7]
intervals: 24
repeats: 16
sweeps: 5000
seed: 1
