"""Finds the faults of a scene."""
