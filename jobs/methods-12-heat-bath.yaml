# The plaquette across the transition at 12^4, as in the paper's Fig. 3: by the heat bath.
model: u1
method: canonical
update: heat-bath
lattice: [12, 12, 12, 12]
betas: [1.005, 1.009, 1.0102, 1.011, 1.0125, 1.017]
repeats: 2
sweeps: 3e5
overrelaxation: 3
seed: 1
