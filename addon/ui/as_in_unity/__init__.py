"""What the overlay As in Unity shows, and how it is drawn."""

from . import skins

MODULES = (skins,)
