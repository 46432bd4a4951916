# The plaquette across the transition at 12^4, as in the paper's Fig. 3: by LLR.
model: u1
lattice: [12, 12, 12, 12]
energy_range: [0.575, 0.68]
intervals: 40
repeats: 8
sweeps: 12000
overrelaxation: 2
exchange_sweeps: 9
estimate: combined
seed: 1
