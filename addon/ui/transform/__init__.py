"""The Transform panel."""

from . import fields, panel, remarks

MODULES = (fields, remarks, panel)
