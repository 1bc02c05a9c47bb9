"""Remembers why the last edit in a field was refused. A property cannot report, so a panel shows that for a while."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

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
