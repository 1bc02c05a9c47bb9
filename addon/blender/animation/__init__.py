"""Reads what is animated, chooses the takes of an export, and poses the scene at their frames."""
