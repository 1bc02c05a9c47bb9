"""The current findings, and the live check that keeps them up to date."""

from . import switch

MODULES = (switch,)
