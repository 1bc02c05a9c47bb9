"""Finds out what moves what, from parents, constraints, drivers and simulations."""
