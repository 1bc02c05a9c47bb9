"""Reads FBX files."""
