"""Targets, which say what an export writes to which file, and how a scene stores them.

A scene stores its last export under the key `export`, and the list that Export All writes under `assets`, which is the
panel's word for saved targets.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .options import OPTIONS, checked
from .stored import load, stored_entry, with_entry

Triple = tuple[float, float, float]


class Target(NamedTuple):
    """One file to write, or one set of files if the option `split` is on, and the objects that go into it.

    Each of `collection`, `objects` and `selection` narrows the choice. With none of them it is the whole scene.
    """

    path: str
    """Starts with `//` if it is relative to the `.blend`."""
    collection: str = ""
    objects: tuple[str, ...] | None = None
    """Sorted names. The tuple is empty for a selection of release 1.0, which did not record the names."""
    selection: bool = False
    """Whether to take only what is selected when the export runs."""
    children: bool = False
    """Whether all descendants of the chosen objects are taken too."""
    pivot_object: str = ""
    pivot_point: Triple | None = None
    """A place in Blender's world. Without a pivot object or point, the option `to_origin` decides the origin."""
    pivot_rotation: Triple = (0.0, 0.0, 0.0)
    """The rotation of the pivot point, as XYZ Euler angles in radians."""
    drop_rotation: bool = False
    """Whether the pivot's rotation is undone as well as its position."""
    options: Mapping[str, Any] = {}
    """The options in which this target differs from the scene."""
    one_file: bool = False
    """Whether to ignore the option `split`."""
    textures: str = ""
    """The name, without `.fbm`, of a folder of images that it shares with other targets."""

    @property
    def folder(self) -> str:
        """The path up to its last slash or backslash."""
        return self.path[: self.path.replace("\\", "/").rfind("/") + 1]

    @property
    def file_name(self) -> str:
        name = self.path.removeprefix(self.folder)
        return name if name.lower().endswith(".fbx") else f"{name}.fbx"

    @property
    def is_whole_scene(self) -> bool:
        return not self.collection and self.objects is None and not self.selection

    @property
    def lacks_names(self) -> bool:
        """Whether it was made from a selection whose names were not recorded."""
        return self.objects == ()


class Origin(NamedTuple):
    """What an exported file was made from. A field is None if that is not known."""

    file: str | None = None
    """The `.blend`, relative to the exported file's folder, so that the path also holds in a colleague's checkout."""
    scene: str | None = None
    selected: tuple[str, ...] | None = None
    """The sorted names of the objects, if the selection was exported."""


class _LastExport(NamedTuple):
    """The stored form of the last export."""

    path: str
    selection: bool
    collection: str
    origin: Origin | None = None


def last_target(text: object) -> Target | None:
    """The target of the panel's last export, which Export Again repeats."""
    last = stored_entry(text, "export", _LastExport)
    return Target(last.path, last.collection, selection=last.selection) if last else None


def last_origin(text: object) -> Origin:
    """What the panel's last export was made from."""
    last = stored_entry(text, "export", _LastExport)
    return last.origin if last and last.origin else Origin()


def with_last_export(text: object, target: Target, origin: Origin) -> str:
    """The stored text with another last export."""
    last = _LastExport(target.path, target.selection, target.collection)
    return with_entry(text, "export", last._asdict() | {"origin": origin._asdict()})


def last_export_as_saved(text: object) -> Target | None:
    """The last export as a saved target, which names the objects that were selected at that time."""
    target = last_target(text)
    if target is None or not target.selection:
        return target
    return target._replace(selection=False, objects=last_origin(text).selected or ())


def has_saved_list(text: object) -> bool:
    return load(text).get("assets") is not None


def stored_targets(text: object) -> list[Target]:
    """The scene's saved targets. Until the artist first edits that list, it holds the last export."""
    targets = stored_entry(text, "assets", list[Target])
    if targets is None:
        last = last_export_as_saved(text)
        return [last] if last else []
    return [target._replace(options=_known_options(target.options)) for target in targets]


def with_saved_targets(text: object, targets: Iterable[Target]) -> str:
    """The stored text with another list of saved targets. Fields that have their default are not written."""
    defaults = Target._field_defaults
    entries = [
        {name: value for name, value in target._asdict().items() if name not in defaults or value != defaults[name]}
        for target in targets
    ]
    return with_entry(text, "assets", entries)


def exports_on_save(text: object) -> bool:
    """Whether the scene's box Export on Save is ticked."""
    return bool(stored_entry(text, "export_on_save", bool))


def with_export_on_save(text: object, is_on: bool) -> str:
    return with_entry(text, "export_on_save", is_on)


def _known_options(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Check the stored options, and skip those that only a later release knows."""
    return checked({name: value for name, value in stored.items() if name in OPTIONS})
