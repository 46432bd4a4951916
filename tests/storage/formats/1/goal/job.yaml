model: ising
lattice: [4, 4]
target_error: 0.01
