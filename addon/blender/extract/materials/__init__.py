"""Reads materials in the terms of Unity's standard shaders, and bakes with Cycles what does not fit them.

`flatten` turns a node tree into a `graph`, and `shaders` finds the graph of each input. `surfaces` makes a constant,
an image or a bake of each, and `assets` fits the result to the meshes of an export.
"""
