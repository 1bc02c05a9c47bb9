"""Reads, rewrites and verifies binary FBX. It needs no Blender."""
