"""The old home of `as_recorded_at`, until its last user imports it from `matching`."""

from .matching import as_recorded_at

__all__ = ["as_recorded_at"]
