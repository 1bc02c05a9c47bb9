"""The slerp preview, and the previews of fixes."""

from . import operators, panel, sampling

MODULES = (sampling, operators, panel)
