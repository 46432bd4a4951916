# The paper's campaign at 12^4: 512 intervals and 20 repeats, for `run` or `submit`.
model: u1
lattice: [12, 12, 12, 12]
energy_range: [0.59, 0.69]
intervals: 512
repeats: 20
sweeps: 12000
seed: 1

slurm:
  ranks: 512
  time: "01:00:00"
  # partition: compute
  # account: my-project
  # setup: [module load openmpi]
