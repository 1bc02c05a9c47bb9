"""The Workbench panel."""

from . import clipboard_panel, fields, panel

MODULES = (fields, panel, clipboard_panel)
