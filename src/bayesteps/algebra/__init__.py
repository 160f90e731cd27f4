"""SymPy in, SymPy out: sums for every n, signs, families, squares, kernels and integrals."""
