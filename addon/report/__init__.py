"""Results as text, JSON, CSV, JUnit or HTML."""

from collections.abc import Callable

from .for_programs import as_csv, as_json, as_junit
from .html_page import as_html
from .plain import as_text
from .run import Run

FORMATS: dict[str, Callable[[Run], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": as_csv,
    "junit": as_junit,
    "html": as_html,
}

__all__ = ["FORMATS", "Run"]
