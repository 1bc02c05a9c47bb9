"""What a model's `.meta` records: its GUID, its tables of IDs, its clips and its avatar."""

import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import SettingsError
from ..files import read_text
from ..files.meta_text import Entry, MetaText
from ..settings import Settings
from ..settings.meta import MAX_BYTES, ImporterFacts, find_meta, importer_values

UNITY_2019_3 = 19300
"""The first `serializedVersion` with hashed IDs, `avatarSetup` and `skinWeightsMode`."""

# How Unity sets up a model that it sees for the first time.
_NEW_MODEL = ImporterFacts(avatar_setup=0, has_extra_root=False, file_ids_generation=2, name_collision_strategy=1)
_NUMBER = re.compile(r":\s*(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


class MetaClip(NamedTuple):
    name: str
    take: str
    internal_id: int


class StoredBone(NamedTuple):
    """A row of the avatar's skeleton, in Unity's axes."""

    name: str
    parent: str
    """Empty in the files of older Unity versions."""
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]


class ModelMeta:
    """A parsed `.meta`. An empty text stands for a model that Unity has not seen, and a damaged one raises."""

    def __init__(self, text: str = "") -> None:
        self._text, self.document = text, MetaText(text)
        self.values = importer_values(self.document)
        """The settings that the file gives, by field name."""
        self.settings = replace(Settings(importer_facts=_NEW_MODEL), **self.values)
        self.facts = self.settings.importer_facts or _NEW_MODEL
        self.guid = self.document.root.text("guid").lower() or None
        self.importer = self.document.root.find("ModelImporter") or Entry("ModelImporter", 0)
        self.version = _integer(self.importer.text("serializedVersion")) or UNITY_2019_3

    @classmethod
    def of_bytes(cls, content: bytes | None) -> "ModelMeta":
        try:
            return cls((content or b"").decode())
        except UnicodeDecodeError as error:
            raise SettingsError("it is not UTF-8 text; save it as UTF-8") from error

    @classmethod
    def beside(cls, model: Path) -> "ModelMeta":
        if (path := find_meta(model)) is None:
            return cls()
        try:
            return cls(read_text(path, MAX_BYTES))
        except SettingsError as error:
            raise SettingsError(f"{path.name}: {error}") from error

    def editable_copy(self) -> "ModelMeta":
        duplicate = copy.copy(self)
        duplicate.document = self.document.copy()
        duplicate.importer = duplicate.document.root.find("ModelImporter") or Entry("ModelImporter", 0)
        return duplicate

    def as_edited(self) -> "ModelMeta":
        """Parse the edited document again, since `settings` and `facts` do not follow edits."""
        text = str(self.document)
        return self if text == self._text else ModelMeta(text)

    def write(self, path: str, value: str | float, since: int = 0) -> None:
        """Set a key of the importer. One that is missing is added only to a file of version `since` or later."""
        if self.version >= since or self.importer.find(path):
            self.document.set(self.importer, path, value)

    @cached_property
    def id_table(self) -> dict[tuple[int, str], list[int]]:
        """The IDs that Unity has given out before, by class number and name."""
        table: dict[tuple[int, str], list[int]] = {}
        for class_number, file_id, name in self._table_rows():
            table.setdefault((class_number, name), []).append(file_id)
        return table

    def _table_rows(self) -> Iterator[tuple[int, int, str]]:
        recycled = self.importer.find("fileIDToRecycleName")
        for row in recycled.children if recycled else ():
            yield _integer(row.key) // 100000, _integer(row.key), row.text()
        for item in self.importer.items("internalIDToNameTable"):
            first = item.find("first")
            for row in first.children if first else ():
                yield _integer(row.key), _integer(row.text()), item.text("second")

    @property
    def clip_entries(self) -> list[Entry]:
        return self.importer.items("animations/clipAnimations")

    @property
    def clips(self) -> list[MetaClip]:
        return [
            MetaClip(item.text("name"), item.text("takeName"), _integer(item.text("internalID")))
            for item in self.clip_entries
        ]

    @property
    def remapped_materials(self) -> set[str]:
        rows = self.importer.items("externalObjects")
        return {row.text("first/name") for row in rows if row.text("first/type").endswith(":Material")}

    @property
    def imports_materials(self) -> bool:
        return "0" not in map(self.importer.text, ("materials/materialImportMode", "materials/importMaterials"))

    @property
    def adds_colliders(self) -> bool:
        return self.importer.text("meshes/addColliders") == "1"

    @property
    def copies_avatar(self) -> bool:
        return self.facts.avatar_setup == 2 or self.importer.text("copyAvatar") == "1"

    @property
    def has_root_node(self) -> bool:
        """Whether a Generic rig has a node whose motion counts as root motion."""
        return any(map(self.importer.text, ("humanDescription/rootMotionBoneName", "animations/motionNodeName")))

    @property
    def human(self) -> dict[str, str]:
        """The bone for each of Unity's Humanoid names."""
        return {row.text("humanName"): row.text("boneName") for row in self.importer.items("humanDescription/human")}

    @property
    def skeleton(self) -> list[StoredBone]:
        """The avatar's skeleton, without the rows that cannot be read."""
        bones = (
            StoredBone(
                row.text("name"),
                row.text("parentName"),
                *(tuple(map(float, _NUMBER.findall(row.text(key)))) for key in ("position", "rotation", "scale")),
            )
            for row in self.importer.items("humanDescription/skeleton")
        )
        return [bone for bone in bones if tuple(map(len, bone[2:])) == (3, 4, 3)]


def _integer(text: str) -> int:
    return int(text) if re.fullmatch(r"-?\d{1,20}", text) else 0
