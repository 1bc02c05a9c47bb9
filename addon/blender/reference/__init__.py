"""What Blender shows, read for the proof.

It imports nothing from `extract` and lists objects and clips by itself, so that what the writer forgets is still here.
"""
