"""One rule a file: arrays in, faults out. It needs no Blender."""
