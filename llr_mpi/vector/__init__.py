"""SIMD for numba: the vector type, its elementary functions, random numbers and compilation."""
