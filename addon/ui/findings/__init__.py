"""The Findings panel."""

from . import dismiss, navigation, operators, panel, properties

MODULES = (properties, navigation, operators, dismiss, panel)
