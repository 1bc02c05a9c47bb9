"""Makes Blender properties from the declarations of the options, and gives the scene its set of them."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy

from ...blender.state.storage import store_settings
from ...settings.option_types import Angle, Choice, OneOf, Option, PositiveNumber, SomeOf, Switch, WholeNumber
from ...settings.options import OPTIONS
from ..common import status
from ..common.effective import effective_settings

Read = Callable[[Any, str], Any]
"""Returns the value of the named option for a holder, which is a property group or an operator's properties."""
Write = Callable[[Any, str, Any], None]

SCENE_OPTIONS = {name: option for name, option in OPTIONS.items() if option.has_property}
EXPORT_OPTIONS = {name: option for name, option in SCENE_OPTIONS.items() if option.group.table == "export"}

_MENU_VALUES = ("auto", True, False)


def option_property(option: Option, **keywords: Any) -> Any:
    """Return a property for the option. Blender holds its value, unless `keywords` has `get` and `set`."""
    kind = option.type
    keywords |= {"name": option.label, "description": option.help, "options": set()}
    if isinstance(kind, OneOf):
        items = [(*choice, number) for number, choice in kind.choices.items()]
        return bpy.props.EnumProperty(items=items, default=kind.default, **keywords)
    keywords["default"] = kind.to_blender(kind.default)
    if isinstance(kind, Switch):
        return bpy.props.BoolProperty(**keywords)
    if isinstance(kind, WholeNumber):
        soft_max = kind.most_when_dragged or kind.most
        return bpy.props.IntProperty(min=kind.least, max=kind.most, soft_max=soft_max, **keywords)
    if isinstance(kind, PositiveNumber):
        if isinstance(kind, Angle):
            keywords |= {"step": 100, "precision": 1}
        return bpy.props.FloatProperty(min=kind.least_in_panel, **keywords)
    return bpy.props.StringProperty(**keywords)


def linked_properties(options: Mapping[str, Option], read: Read, write: Write) -> dict[str, Any]:
    """Return properties that hold nothing themselves, but call `read` and `write`."""

    def linked(name: str, option: Option) -> Any:
        return option_property(
            option,
            get=lambda holder: option.type.to_blender(read(holder, name)),
            set=lambda holder, held: write(holder, name, option.type.from_blender(held)),
        )

    properties = {name: linked(name, option) for name, option in options.items()}
    return properties | widget_properties(options, read, write)


def widget_properties(options: Mapping[str, Option], read: Read, write: Write) -> dict[str, Any]:
    """Return the properties that show an option in another form: `skip_lights` and the like, and `meta_choice`."""
    properties = {}
    for name, option in options.items():
        if isinstance(option.type, SomeOf):
            for choice in option.type.choices:
                properties[f"{name}_{choice.value}"] = _tick_box(name, option.type, choice)
        elif has_menu(option):
            properties[f"{name}_choice"] = _menu(name, option, read, write)
    return properties


def has_menu(option: Option) -> bool:
    return isinstance(option.type, Switch) and option.type.menu is not None


def _tick_box(name: str, kind: SomeOf, choice: Choice) -> Any:
    """Return a tick box that adds one choice to the text property `name` of its holder, or removes it."""

    def ticked(holder: Any) -> set[str]:
        return {other.value for other in kind.choices if other.value in getattr(holder, name).lower()}

    def put(holder: Any, is_on: bool) -> None:
        values = ticked(holder) | {choice.value} if is_on else ticked(holder) - {choice.value}
        setattr(holder, name, ",".join(sorted(values)))

    return bpy.props.BoolProperty(
        name=choice.label,
        description=choice.help,
        options={"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"},
        get=lambda holder: choice.value in ticked(holder),
        set=put,
    )


def _menu(name: str, option: Any, read: Read, write: Write) -> Any:
    # It is not hidden, so that an operator preset saves it. The switch alone would save auto as on.
    return bpy.props.EnumProperty(
        name=option.label,
        description=option.help,
        items=[tuple(choice) for choice in option.type.menu],
        options=set(),
        get=lambda holder: _MENU_VALUES.index(read(holder, name)),
        set=lambda holder, index: write(holder, name, _MENU_VALUES[index]),
    )


def as_ticked(name: str, value: object) -> object:
    """Ticking a safeguard again restores its default. Given outright, it would also overrule other options."""
    kind = OPTIONS[name].type
    is_safeguard = isinstance(kind, Switch) and kind.takes_auto and kind.default is True
    return "auto" if is_safeguard and value else value


def _read_from_scene(group: Any, name: str) -> Any:
    return getattr(effective_settings(group.id_data).settings, name)


def _store_in_scene(group: Any, name: str, value: object) -> None:
    with status.errors_shown():
        store_settings(group.id_data, {name: as_ticked(name, value)})


class TRUEUP_settings(bpy.types.PropertyGroup):
    """Each property shows the value that is in force, and writes to the text that the scene stores."""

    home = bpy.types.Scene, "trueup"
    __annotations__ = linked_properties(SCENE_OPTIONS, _read_from_scene, _store_in_scene)
