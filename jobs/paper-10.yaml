# The paper's campaign at 10^4: 512 intervals and 20 repeats, for `run` or `submit`.
model: u1
lattice: [10, 10, 10, 10]
energy_range: [0.57, 0.69]
intervals: 512
repeats: 20
sweeps: 8000
seed: 1

slurm:
  ranks: 512
  time: "01:00:00"
  # partition: compute
  # account: my-project
  # setup: [module load openmpi]
