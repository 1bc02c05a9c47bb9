"""The options as Blender properties, and the panels that show them."""
