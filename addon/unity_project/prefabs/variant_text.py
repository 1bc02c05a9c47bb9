"""The text of a prefab variant of a model. An edit leaves every line that it does not concern as it was."""

import hashlib
import re
from collections.abc import Mapping

from ...errors import SettingsError
from ...files.meta_text import Entry, MetaText
from ..file_ids import PREFAB_ID
from ..project import EditorVersion
from .components import Component

_START = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
_HEADER = re.compile(r"^--- !u!\d+ &(-?\d+).*\n", re.MULTILINE)
_FILE_ID = re.compile(r"\{fileID: (-?\d+)")
_POSITIVE = (1 << 63) - 1
# This Editor began to list what a variant adds, and gave colliders their layer overrides.
_UNITY_2022_2 = (2022, 2, 0)
_UNITY_2019_3 = (2019, 3, 0)
_CLASS_NUMBERS = {"MeshCollider": 64, "BoxCollider": 65, "SphereCollider": 135, "CapsuleCollider": 136}
_SHAPE_KEYS = ("serializedVersion", "m_Size", "m_Center", "m_Radius", "m_Height", "m_Direction", "m_Convex")
_MESH_KEYS = ("m_CookingOptions", "m_Mesh")

_INSTANCE = """\
PrefabInstance:
  m_ObjectHideFlags: 0
  serializedVersion: 2
  m_Modification:
    serializedVersion: 3
    m_TransformParent: {{fileID: 0}}
    m_Modifications: []
    m_RemovedComponents: []
    m_RemovedGameObjects: []
    m_AddedGameObjects: []
    m_AddedComponents: []
  m_SourcePrefab: {source}
"""
_STRIPPED = """\
GameObject:
  m_CorrespondingSourceObject: {source}
  m_PrefabInstance: {{fileID: {instance}}}
  m_PrefabAsset: {{fileID: 0}}
"""
_COLLIDER = """\
Collider:
  m_ObjectHideFlags: 0
  m_CorrespondingSourceObject: {{fileID: 0}}
  m_PrefabInstance: {{fileID: 0}}
  m_PrefabAsset: {{fileID: 0}}
  m_GameObject: {{fileID: {game_object}}}
  m_Material: {{fileID: 0}}
  m_IncludeLayers:
    serializedVersion: 2
    m_Bits: 0
  m_ExcludeLayers:
    serializedVersion: 2
    m_Bits: 0
  m_LayerOverridePriority: 0
  m_IsTrigger: 0
  m_ProvidesContacts: 0
  m_Enabled: 1
"""
_SINCE_2022_2 = re.compile(
    r"^(    (serializedVersion|m_Bits|m_RemovedGameObjects|m_Added\w+)"
    r"|  (m_\w+Layers|m_LayerOverridePriority|m_ProvidesContacts)):.*\n",
    re.MULTILINE,
)


def model_reference(file_id: int, guid: str) -> str:
    return f"{{fileID: {file_id}, guid: {guid}, type: 3}}"


class VariantText:
    """Raises SettingsError for a text that is damaged, or that is no variant of the model with this GUID."""

    def __init__(self, text: str, guid: str, editor: EditorVersion) -> None:
        self._guid, self._editor = guid, editor
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._parse(text.replace("\r\n", "\n"))

    @classmethod
    def new(cls, guid: str, editor: EditorVersion) -> "VariantText":
        instance = _for_editor(_INSTANCE.format(source=model_reference(PREFAB_ID, guid)), editor)
        return cls(f"{_START}--- !u!1001 &{_derived_id(guid)}\n{instance}", guid, editor)

    def __str__(self) -> str:
        return self._text().replace("\n", self._newline)

    def __contains__(self, file_id: int) -> bool:
        return file_id in self._objects

    def id_in_variant(self, source_id: int) -> int:
        """The file ID that an object of the model has in the variant."""
        return (source_id ^ self._instance_id) & _POSITIVE

    def source_ids(self) -> set[int]:
        """The objects of the model to which the variant refers."""
        return set(map(int, re.findall(rf"fileID: (-?\d+),\s+guid: {self._guid}", self._text())))

    def refers_to(self, file_id: int) -> bool:
        return f"{{fileID: {file_id}}}" in self._text()

    def follow(self, new_ids: Mapping[int, int]) -> None:
        """Point all that refers to these objects of the model at those that have taken their places."""
        local = {self.id_in_variant(old): self.id_in_variant(new) for old, new in new_ids.items()}

        def replaced(ids: Mapping[int, int], pattern: str, text: str) -> str:
            return re.sub(pattern, lambda match: str(ids.get(int(match[0]), match[0])), text)

        text = replaced(new_ids, rf"(?<=fileID: )-?\d+(?=,\s+guid: {self._guid})", self._text())
        self._parse(replaced(local, r"(?<=fileID: )\d+(?=\})|(?<= &)\d+(?= stripped)", text))

    def override(self, source_id: int, path: str) -> str | None:
        """The value that the variant gives to a property of one of the model's objects."""
        row = self._override_row(source_id, path)
        return row.text("value") if row else None

    def set_override(self, source_id: int, path: str, value: str) -> None:
        if row := self._override_row(source_id, path):
            self._instance.set(row, "value", value)
            return
        target = model_reference(source_id, self._guid)
        item = f"- target: {target}\n  propertyPath: {path}\n  value: {value}\n  objectReference: {{fileID: 0}}"
        self._instance.append(self._changes, "m_Modifications", item)

    def remove_override(self, source_id: int, path: str) -> None:
        row = self._override_row(source_id, path)
        others = [other for other in self._changes.items("m_Modifications") if other is not row]
        self._instance.set_items(self._changes, "m_Modifications", others)

    def add_collider(self, source_id: int, component: Component) -> int:
        """Add a component to a GameObject of the model, and return the component's file ID."""
        source = model_reference(source_id, self._guid)
        game_object = self.id_in_variant(source_id)
        if game_object not in self._objects:
            body = _STRIPPED.format(source=source, instance=self._instance_id)
            self._objects[game_object] = f"--- !u!1 &{game_object} stripped\n{body}"
        file_id = _derived_id(f"{self._guid} {source_id}")
        while file_id in self._objects:
            file_id += 1
        self._objects[file_id] = "\n" + _for_editor(_COLLIDER.format(game_object=game_object), self._editor)
        self.replace_shape(file_id, component)
        if self._changes.find("m_AddedComponents"):
            item = (
                f"- targetCorrespondingSourceObject: {source}\n  insertIndex: -1\n  addedObject: {{fileID: {file_id}}}"
            )
            self._instance.append(self._changes, "m_AddedComponents", item)
        return file_id

    def replace_shape(self, file_id: int, component: Component) -> None:
        """Make a collider one of another class. Its material, its layers and its switches stay."""
        fields = MetaText(self._objects[file_id].partition("\n")[2]).root.children[0].children
        kept = "".join(
            line for field in fields if field.key not in _SHAPE_KEYS + _MESH_KEYS for line in field.all_lines()
        )
        unity_class, values = component.unity_class, dict(component.values)
        version = {"MeshCollider": 4, "CapsuleCollider": 1}.get(unity_class, 2) + ("m_IncludeLayers" in kept)
        if unity_class == "MeshCollider":
            version, cooking = (version, "30") if self._editor >= _UNITY_2019_3 else (3, "14")
            values = {"m_Convex": values["m_Convex"], "m_CookingOptions": cooking, "m_Mesh": values["m_Mesh"]}
        if version > 1:
            values = {"serializedVersion": str(version)} | values
        shape = "".join(f"  {key}: {value}\n" for key, value in values.items())
        self._objects[file_id] = f"--- !u!{_CLASS_NUMBERS[unity_class]} &{file_id}\n{unity_class}:\n{kept}{shape}"

    def set_values(self, file_id: int, values: Mapping[str, str]) -> None:
        header, _, body = self._objects[file_id].partition("\n")
        document = MetaText(body)
        for key, value in values.items():
            document.set(document.root.children[0], key, value)
        self._objects[file_id] = f"{header}\n{document}"

    def remove_collider(self, file_id: int, source_id: int) -> None:
        """Remove a component, and the stand-in for its GameObject unless something else needs that."""
        self._objects.pop(file_id, None)
        if rows := self._changes.items("m_AddedComponents"):
            others = [row for row in rows if _file_id(row.text("addedObject")) != file_id]
            self._instance.set_items(self._changes, "m_AddedComponents", others)
        if not self.refers_to(game_object := self.id_in_variant(source_id)):
            self._objects.pop(game_object, None)

    def _parse(self, text: str) -> None:
        if not text.startswith("%YAML") or not text.endswith("\n") or re.search(r"^<<<<<<< |\0", text, re.MULTILINE):
            raise SettingsError("it is binary, cut short or has an unresolved merge conflict")
        headers = list(_HEADER.finditer(text))
        starts = [*(header.start() for header in headers), len(text)]
        self._start = text[: starts[0]]
        self._objects = {int(header[1]): text[header.start() : starts[i + 1]] for i, header in enumerate(headers)}
        if len(self._objects) != len(headers) or any(body.count("\n") < 3 for body in self._objects.values()):
            raise SettingsError("it is damaged")
        for file_id, body in self._objects.items():
            if body.startswith("--- !u!1001 ") and "m_TransformParent: {fileID: 0}" in body:
                self._instance_id, self._instance = file_id, MetaText(body.partition("\n")[2])
                changes = self._instance.root.find("PrefabInstance/m_Modification")
                if changes and self._guid in self._instance.root.text("PrefabInstance/m_SourcePrefab"):
                    self._changes = changes
                    return
        raise SettingsError("it is no longer a variant of the model")

    def _text(self) -> str:
        instance = f"--- !u!1001 &{self._instance_id}\n{self._instance}"
        return self._start + "".join((self._objects | {self._instance_id: instance}).values())

    def _override_row(self, source_id: int, path: str) -> Entry | None:
        rows = (row for row in self._changes.items("m_Modifications") if row.text("propertyPath") == path)
        return next((row for row in rows if _file_id(row.text("target")) == source_id), None)


def _for_editor(text: str, editor: EditorVersion) -> str:
    return text if editor >= _UNITY_2022_2 else _SINCE_2022_2.sub("", text)


def _file_id(reference: str) -> int:
    return int(match[1]) if (match := _FILE_ID.match(reference)) else 0


def _derived_id(seed: str) -> int:
    return int.from_bytes(hashlib.sha256(seed.encode()).digest()[:8]) >> 1
