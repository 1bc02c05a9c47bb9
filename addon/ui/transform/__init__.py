"""The Transform panel."""

from . import fields, panel

MODULES = (fields, panel)
