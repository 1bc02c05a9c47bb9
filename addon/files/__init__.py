"""Files on disk: reading text, comparing names, and writing several files whole or not at all. It needs no Blender."""
