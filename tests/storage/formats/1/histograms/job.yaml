model: ising
method: wang-landau
lattice: [6, 6]
energy_range: [0, 1]
intervals: 2
repeats: 2
sweeps: 6000
seed: 1
