model: u1
lattice: [4, 4]
energy_range: [0.3, 0.7]
intervals: 6
repeats: 2
sweeps: 3000
seed: 1
