"""Reads and edits Blender's data. Besides `ui`, only this package imports bpy."""
