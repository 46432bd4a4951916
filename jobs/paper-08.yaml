# The paper's campaign at 8^4: 512 intervals and 20 repeats, for `run` or `submit`.
model: u1
lattice: [8, 8, 8, 8]
energy_range: [0.55, 0.69]
intervals: 512
repeats: 20
sweeps: 6000
seed: 1

slurm:
  ranks: 512
  time: "01:00:00"
  # partition: compute
  # account: my-project
  # setup: [module load openmpi]
