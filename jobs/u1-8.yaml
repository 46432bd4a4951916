# The specific-heat peak at 8^4, in about three minutes on two cores.
model: u1
lattice: [8, 8, 8, 8]
energy_range: [0.55, 0.69]  # per plaquette
intervals: 40
repeats: 16
sweeps: 10000               # for each interval and repeat, after thermalisation
seed: 1
