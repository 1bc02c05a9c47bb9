"""Why the last edit in a field was refused. A property cannot report, so the panel shows it for a while."""

import time

_SHOWN_FOR = 8.0

_refusals: list[tuple[float, str]] = []


def refuse(reason: str) -> None:
    _refusals[:] = [(time.monotonic(), reason)]


def clear() -> None:
    _refusals.clear()


def refusal() -> str | None:
    return next((reason for since, reason in _refusals if time.monotonic() - since < _SHOWN_FOR), None)
