"""The viewport's overlays and their panel."""

from . import panel, viewport

MODULES = (panel, viewport)
