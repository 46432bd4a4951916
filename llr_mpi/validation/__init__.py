"""Exact solutions, and `validate`, which holds the program against them."""
