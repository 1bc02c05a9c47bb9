"""Typed settings, where they come from, and which source wins."""

from .options import FORWARDS, IMPORTER_FIELDS, ROUTES, Forward, Route, Settings
from .precedence import resolve

__all__ = ["FORWARDS", "IMPORTER_FIELDS", "ROUTES", "Forward", "Route", "Settings", "resolve"]
