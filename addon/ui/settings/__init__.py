"""The options as Blender properties, and the panels that show them."""

from . import panels, properties

MODULES = (properties, panels)
