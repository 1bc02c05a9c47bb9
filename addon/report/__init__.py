"""Results as text, JSON, CSV, JUnit or HTML."""

from collections.abc import Callable

from .html_page import as_html
from .json_document import as_json
from .junit import as_junit
from .plain import as_text
from .run import Run
from .spreadsheet import as_csv

FORMATS: dict[str, Callable[[Run], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": as_csv,
    "junit": as_junit,
    "html": as_html,
}

__all__ = ["FORMATS", "Run"]
