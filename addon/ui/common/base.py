"""What the panels and operators share."""

from collections.abc import Callable
from typing import Any

import bpy

from ...errors import TrueUpError
from .viewing import remember_unkeyed_pose, stop_viewing_actions


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "True Up"
    layout: Any


class FoldedPanel(SidebarPanel):
    bl_options = {"DEFAULT_CLOSED"}


class SettingsPanel(FoldedPanel):
    bl_parent_id = "TRUEUP_PT_settings"


class WorkbenchPanel(FoldedPanel):
    bl_parent_id = "TRUEUP_PT_workbench"


class TrueUpListRow(bpy.types.PropertyGroup):
    """Blender's lists need an item for each row. Its name is what the search matches."""


class Command(bpy.types.Operator):
    """An operator that reports True Up's errors as messages. `run` returns what to tell the artist, if anything."""

    ends_viewing = False
    """Whether the operator may swap actions. If so, a clip that is being viewed is put away first."""

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Why the operator's button is greyed out, or None if it can run."""
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.disabled_reason(context):
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: Any) -> str | None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[Any]:
        try:
            if self.ends_viewing:
                stop_viewing_actions(context)
                remember_unkeyed_pose(context)
            message = self.run(context)
        except TrueUpError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if message:
            self.report({"INFO"}, message)
        redraw(context)
        return {"FINISHED"}


def menu_property(name: str, description: str, items: list[tuple[str, str, str]], **keywords: Any) -> Any:
    return bpy.props.EnumProperty(name=name, description=description, items=items, **keywords)


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR", "GRAPH_EDITOR"):
                area.tag_redraw()


def registrar(*classes: Any) -> tuple[Callable[[], None], Callable[[], None]]:
    """Make `register` and `unregister` for these classes.

    A property group with a `home`, which is a Blender type and a name, becomes a property of that type under that name.
    """
    homes = {kind.home: kind for kind in classes if hasattr(kind, "home")}

    def register() -> None:
        for kind in classes:
            bpy.utils.register_class(kind)
        for (holder, name), kind in homes.items():
            setattr(holder, name, bpy.props.PointerProperty(type=kind))

    def unregister() -> None:
        for holder, name in homes:
            delattr(holder, name)
        for kind in reversed(classes):
            bpy.utils.unregister_class(kind)

    return register, unregister
