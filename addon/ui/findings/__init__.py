"""The Findings panel."""

from . import navigation, operators, panel, properties

MODULES = (properties, navigation, operators, panel)
