"""Lets a function say at which events it is called: those of `bpy.app.handlers`, and four of True Up's."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack

import bpy
from bpy.app.handlers import persistent

ENABLED, DISABLED, OVERLAY_SWITCHED, LIVE_SWITCHED = "enabled", "disabled", "overlay switched", "live switched"
_listeners: dict[str, list[Callable[..., None]]] = defaultdict(list)


def on(*events: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Have the decorated function called at these events. The listeners of the modules that it imports go first."""

    def listen(function: Callable[..., None]) -> Callable[..., None]:
        for event in events:
            _listeners[event].append(persistent(function))
        return function

    return listen


def announce(event: str) -> None:
    """Call the listeners of one of True Up's events. Disabling takes them in the opposite order."""
    for function in reversed(_listeners[event]) if event == DISABLED else _listeners[event]:
        function()


def start_listening(undo: ExitStack) -> None:
    """Hand the listeners to Blender and announce ENABLED. Closing `undo` takes them back and announces DISABLED."""
    undo.callback(announce, DISABLED)
    for name in _listeners.keys() - {ENABLED, DISABLED, OVERLAY_SWITCHED, LIVE_SWITCHED}:
        handlers = getattr(bpy.app.handlers, name)
        for function in _listeners[name]:
            handlers.append(function)
            undo.callback(handlers.remove, function)
    announce(ENABLED)
