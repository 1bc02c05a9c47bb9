"""Compares assets: a written file with what Blender shows, or a new file with an old one."""
