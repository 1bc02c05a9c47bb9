"""Reads rotation keys and plays them without the scene."""
