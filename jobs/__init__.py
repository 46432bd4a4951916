"""The bundled job files, installed as `llr_mpi.jobs`."""
