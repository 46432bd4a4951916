# The first-order transition of the 10-state Potts model, in half a minute.
model: potts
states: 10
method: multicanonical
lattice: [24, 24]
energy_range: [0.3, 1]  # per bond
repeats: 8
sweeps: 2e6
iteration_sweeps: 1000
seed: 1
