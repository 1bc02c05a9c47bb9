"""The Transform panel."""

from . import details, fields, panel, remarks

MODULES = (fields, remarks, panel, details)
