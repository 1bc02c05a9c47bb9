"""Options, where they come from, which source wins, and the settings that they resolve to."""

from .options import IMPORTER_FIELDS, Forward, Options
from .precedence import resolve
from .resolved import Settings
from .routes import ROUTES, TRAITS, Route

__all__ = ["IMPORTER_FIELDS", "ROUTES", "TRAITS", "Forward", "Options", "Route", "Settings", "resolve"]
