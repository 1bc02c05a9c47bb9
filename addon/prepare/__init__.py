"""The features of the export, each a function from Asset to Asset. It needs no Blender."""
