# The plaquette across the transition at 12^4, as in the paper's Fig. 3: multicanonical.
model: u1
method: multicanonical
lattice: [12, 12, 12, 12]
energy_range: [0.575, 0.68]
repeats: 8
sweeps: 5e5
overrelaxation: 2
iteration_sweeps: 99
seed: 1
