"""Reads and writes FBX. It needs no Blender."""
