"""The options as properties of the export operator, which the file dialog and collection exporters show."""

from typing import Any

from ...settings import Options
from ...settings.option_types import Group, OneOf
from ...settings.options import checked
from ...settings.presets import DISTINGUISHING, PRESETS, preset_of
from ..common.effective import effective_settings
from .panels import draw_group, export_groups
from .properties import EXPORT_OPTIONS, as_ticked, has_menu, option_property, widget_properties


def _read(properties: Any, name: str) -> object:
    """A switch with a menu is `auto` for as long as its property is not set."""
    if has_menu(EXPORT_OPTIONS[name]) and not properties.is_property_set(name):
        return "auto"
    return getattr(properties, name)


def _write(properties: Any, name: str, value: object) -> None:
    if has_menu(EXPORT_OPTIONS[name]) and value == "auto":
        properties.property_unset(name)
    else:
        setattr(properties, name, value)


def _follow_preset(properties: Any, _context: Any) -> None:
    """Show in the operator's other properties what its preset sets."""
    preset = PRESETS.get(properties.preset, {})
    for name in DISTINGUISHING:
        properties.property_unset(name)
    for name in preset.keys() & EXPORT_OPTIONS.keys():
        setattr(properties, name, preset[name])


class OptionProperties:
    """A mix-in that gives an operator the export options.

    An operator preset sets them in this order, so `preset`, which changes others, has to be the first.
    """

    __annotations__ = {name: option_property(option) for name, option in EXPORT_OPTIONS.items()}
    __annotations__["preset"] = option_property(EXPORT_OPTIONS["preset"], update=_follow_preset)
    __annotations__ |= widget_properties(EXPORT_OPTIONS, _read, _write)


def draw_in_dialog(layout: Any, context: Any, operator: Any) -> None:
    draw_group(layout, context, Group.PRESET, operator)
    for group in export_groups(context, operator):
        header, body = layout.panel(f"trueup_{group.name.lower()}", default_closed=True)
        header.label(text=group.title)
        if body:
            draw_group(body, context, group, operator)


def show_in_dialog(options: Options, properties: Any) -> None:
    """Give the operator's properties the values of `options`."""
    for name in EXPORT_OPTIONS:
        _write(properties, name, _shown(options, name))


def given_options(context: Any, properties: Any) -> dict[str, object]:
    """Return the options that are set on the operator, except those that a `.meta` or `trueup.toml` decides."""
    return {name: getattr(properties, name) for name in _changeable(context) if properties.is_property_set(name)}


def changed_options(context: Any, properties: Any) -> dict[str, object]:
    """Return what the artist changed in the file dialog. The rest is no choice, and must not overrule the old file."""
    in_scene = effective_settings(context.scene).given
    before = {name: _shown(in_scene, name) for name in EXPORT_OPTIONS}
    now = given_options(context, properties)
    now |= {name: _read(properties, name) for name in _changeable(context) if has_menu(EXPORT_OPTIONS[name])}
    if (preset := now.get("preset", before["preset"])) != before["preset"]:
        before |= {name: getattr(Options, name) for name in DISTINGUISHING} | PRESETS.get(str(preset), {})
    return {name: as_ticked(name, value) for name, value in checked(now).items() if value != before[name]}


def inherited_options(context: Any, properties: Any) -> str:
    """List what a collection exporter takes from the scene: an option that was never set there shows its default."""
    in_scene, given = effective_settings(context.scene).given, given_options(context, properties)
    values = {name: getattr(in_scene, name) for name in EXPORT_OPTIONS if name in in_scene.chosen and name not in given}
    return ", ".join(_described(name, value) for name, value in values.items() if value != getattr(properties, name))


def _shown(options: Options, name: str) -> object:
    return preset_of(options) if name == "preset" else getattr(options, name)


def _changeable(context: Any) -> list[str]:
    return [name for name in EXPORT_OPTIONS if name not in effective_settings(context.scene).locked_by]


def _described(name: str, value: Any) -> str:
    option = EXPORT_OPTIONS[name]
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(option.type, OneOf):
        value = option.type.choice(value).label
    return f"{option.label} ({value})"
