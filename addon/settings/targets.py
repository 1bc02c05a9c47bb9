"""The list of assets that a scene stores: what goes into which file, about which pivot."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..errors import SettingsError
from .destination import Destination, stored_destination
from .options import FIELDS, checked
from .stored import DAMAGED, load, with_entry

Triple = tuple[float, float, float]


class Target(NamedTuple):
    """With neither a collection nor objects it is the whole scene, and with both it is what they share."""

    path: str
    """It starts with `//` where it is relative to the `.blend`."""
    collection: str = ""
    objects: tuple[str, ...] | None = None
    """Sorted names. It is empty for a selection whose names were not recorded."""
    children: bool = False
    """Whether all that hangs from its objects comes along."""
    pivot_object: str = ""
    pivot_point: Triple | None = None
    """In Blender's world. With neither this nor an object, `to_origin` decides."""
    pivot_rotation: Triple = (0.0, 0.0, 0.0)
    """Of the point, as XYZ Euler angles in radians."""
    drop_rotation: bool = False
    options: tuple[tuple[str, Any], ...] = ()
    """The settings in which it differs from the scene."""
    one_file: bool = False
    """Whether it ignores `split`."""
    textures: str = ""
    """The name of the folder of images that it shares with other assets, without `.fbm`."""

    @classmethod
    def of_destination(cls, destination: Destination) -> "Target":
        objects = (destination.origin.selected or ()) if destination.selection else None
        return cls(destination.path, destination.collection, objects)

    @property
    def folder(self) -> str:
        """The path up to its last slash of either kind."""
        return self.path[: self.path.replace("\\", "/").rfind("/") + 1]

    @property
    def file_name(self) -> str:
        name = self.path.removeprefix(self.folder)
        return name if name.lower().endswith(".fbx") else f"{name}.fbx"

    @property
    def is_whole_scene(self) -> bool:
        return not self.collection and self.objects is None


def has_saved_list(text: object) -> bool:
    return load(text).get("assets") is not None


def stored_targets(text: object) -> list[Target]:
    """Until the artist edits the list, it holds the panel's last export."""
    match load(text).get("assets"):
        case None:
            destination = stored_destination(text)
            return [Target.of_destination(destination)] if destination else []
        case list(entries):
            return [_asset(entry) for entry in entries]
    raise SettingsError(DAMAGED)


def with_saved_targets(text: object, assets: Iterable[Target]) -> str:
    """The stored text with this list. Only what differs from the defaults is written."""
    defaults = Target._field_defaults
    entries = [
        {
            name: dict(value) if name == "options" else value
            for name, value in asset._asdict().items()
            if name not in defaults or value != defaults[name]
        }
        for asset in assets
    ]
    return with_entry(text, "assets", entries)


def _asset(stored: object) -> Target:
    blank: dict[str, Any] = Target._field_defaults | {"options": {}}
    match blank | stored if isinstance(stored, dict) else None:
        case {
            "path": str(path),
            "collection": str(collection),
            "objects": None | list() as names,
            "children": bool(children),
            "pivot_object": str(pivot_object),
            "pivot_point": point,
            "pivot_rotation": rotation,
            "drop_rotation": bool(drop_rotation),
            "options": dict(options),
            "one_file": bool(one_file),
            "textures": str(textures),
        }:
            return Target(
                path,
                collection,
                None if names is None else tuple(map(str, names)),
                children,
                pivot_object,
                None if point is None else _triple(point),
                _triple(rotation),
                drop_rotation,
                tuple(checked({name: value for name, value in options.items() if name in FIELDS}).items()),
                one_file,
                textures,
            )
    raise SettingsError(DAMAGED)


def _triple(stored: object) -> Triple:
    match stored:
        case [int() | float() as x, int() | float() as y, int() | float() as z] if math.isfinite(x + y + z):
            return float(x), float(y), float(z)
    raise SettingsError(DAMAGED)
