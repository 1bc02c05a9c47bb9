"""Reads what Blender shows, for the proof to compare the written files with.

It imports nothing from `extract`, and lists objects and clips by itself, so it still finds what the writer forgets.
"""
