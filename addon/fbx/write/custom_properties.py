"""Writes custom properties."""

from ...asset import Properties
from .encoder import DOUBLE, INTEGER, TEXT, VECTOR, Encoder


def write_custom_properties(out: Encoder, properties: Properties) -> None:
    """Call it inside a Properties70."""
    for name, value in properties:
        if isinstance(value, tuple):
            out.property(name, VECTOR, *value, flags="A+U")
        else:
            kind = TEXT if isinstance(value, str) else INTEGER if isinstance(value, int) else DOUBLE
            out.property(name, kind, value, flags="U")
