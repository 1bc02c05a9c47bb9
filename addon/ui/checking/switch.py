"""The switch for live warnings. Blender's preferences keep it from one day to the next."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..common.base import redraw
from ..common.events import ENABLED, LIVE_SWITCHED, announce, on
from ..common.state import unsaved

_ADDON = __name__.rpartition(".ui.")[0]
_TEXTS: dict[str, Any] = {
    "name": "Live Warnings",
    "description": "Check the selection and what it moves as you edit, and warn on the timeline and in the viewport",
    "default": True,
}


@dataclass
class _Switch:
    is_on: bool = True


def is_live() -> bool:
    return unsaved[_Switch].is_on


def _preferences() -> Any:
    """The add-on's preferences. None if a script has registered the package, so that it is not an add-on."""
    addon = bpy.context.preferences.addons.get(_ADDON)  # type: ignore[union-attr]
    return addon and addon.preferences


def _turn(is_on: bool) -> None:
    unsaved[_Switch].is_on = is_on
    announce(LIVE_SWITCHED)
    redraw(bpy.context)


def _set_enabled(_: Any, is_on: bool) -> None:
    if preferences := _preferences():
        preferences.live_warnings = is_on
        bpy.context.preferences.is_dirty = True  # type: ignore[union-attr]
    _turn(is_on)


class TRUEUP_preferences(bpy.types.AddonPreferences):
    bl_idname = _ADDON
    live_warnings: bpy.props.BoolProperty(**_TEXTS, update=lambda self, _: _turn(self.live_warnings))

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "live_warnings")


class TRUEUP_live(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_live"
    enabled: bpy.props.BoolProperty(**_TEXTS, get=lambda _: is_live(), set=_set_enabled)


@on(ENABLED)
def _read_preferences() -> None:
    if preferences := _preferences():
        unsaved[_Switch].is_on = preferences.live_warnings
