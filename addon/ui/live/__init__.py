"""Live warnings: the check that follows edits, and what it draws in the viewport and the animation editors."""

from . import hooks

MODULES = (hooks,)
