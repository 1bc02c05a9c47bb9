"""MOST_WEIGHTS has moved to `options`."""

from .options import MOST_WEIGHTS

__all__ = ["MOST_WEIGHTS"]
