"""Checking a whole document: finding its relations, telling their roles, and reporting on each."""
