"""The q-state Potts model, and the Ising model as its case q = 2."""
