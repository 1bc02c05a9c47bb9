"""Messages from where Blender allows no report: from a property, which a panel shows for a while, or from a timer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy

from ...errors import TrueUpError
from .state import unsaved

_SHOWN_FOR = 8.0


@dataclass
class _Refusal:
    reason: str | None = None
    since: float = 0.0


def refuse(reason: str) -> None:
    unsaved[_Refusal].reason, unsaved[_Refusal].since = reason, time.monotonic()


@contextmanager
def errors_shown() -> Iterator[None]:
    """Turn an error of True Up's into a refusal."""
    try:
        yield
    except TrueUpError as error:
        refuse(str(error))


def clear() -> None:
    unsaved[_Refusal].reason = None


def refusal() -> str | None:
    last = unsaved[_Refusal]
    return last.reason if time.monotonic() - last.since < _SHOWN_FOR else None


def show_in_status_bar(text: str | None) -> None:
    """Show a text in the status bar of each window, until this is called with None."""
    context: Any = bpy.context
    for window in context.window_manager.windows:
        with context.temp_override(window=window):
            window.workspace.status_text_set_internal(text)
