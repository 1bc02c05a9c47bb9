"""The geometry of the overlays, and the numbers beside them. It needs no Blender."""
