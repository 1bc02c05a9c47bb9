"""The Workbench panel."""

from . import fields, panel

MODULES = (fields, panel)
