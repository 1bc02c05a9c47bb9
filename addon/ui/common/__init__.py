"""What all panels share: base classes, the state that is not saved, the selection and the settings in effect."""

from . import overlay_options, revision, undo, viewing

MODULES = (revision, undo, viewing, overlay_options)
