"""The arithmetic of the checks: arrays in, faults out. It needs no Blender; `jobs/check` reads the scene for it."""
