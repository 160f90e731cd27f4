"""Proving and refuting claims, alone, in a derivation or in a whole document."""
