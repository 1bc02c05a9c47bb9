"""The slerp preview, and the previews of fixes."""

from . import panel, sampling

MODULES = (sampling, panel)
