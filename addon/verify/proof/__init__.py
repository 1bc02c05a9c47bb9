"""Measures a written file, read back from disk, against what Blender shows."""
