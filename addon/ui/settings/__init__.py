"""The settings as Blender properties, and the Route panel."""

from . import export_options, route_panel

MODULES = (route_panel, export_options)
