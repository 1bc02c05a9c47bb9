"""Writes a scene as FBX and proves each file."""
