"""Reads meshes with their shapes, skins and materials."""
