"""Thresholds has moved to `options`."""

from .options import Thresholds

__all__ = ["Thresholds"]
