from llr_mpi.cli import main

main()
