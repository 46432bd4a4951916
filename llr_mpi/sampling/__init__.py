"""The Markov chains: their schedule, weights and exchanges, and the driver that runs them."""
