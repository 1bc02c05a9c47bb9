"""Writes an Asset as a binary FBX. The same asset always gives the same bytes."""

from .file import encode_asset

__all__ = ["encode_asset"]
