"""A `.mat` file as its lines, so that changing a property leaves everything else as Unity wrote it."""

import math
import re
import textwrap
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ...errors import SettingsError
from ...files.meta_text import Entry, MetaText, quoted

Value = float | tuple[float, ...] | str
Values = dict[str, Value]
"""A material's properties by name. The type of a value tells its kind.

- A number is a float property, or one of the material's own fields, whose names start with `m_`.
- A colour `_Color` is three numbers, and its alpha is `_Color.a`.
- A texture `_MainTex` is its GUID or an empty text. Its tiling is `_MainTex.scale` and `_MainTex.offset`.
- `m_Shader` is the reference to the shader, as Unity writes it.
"""

SHADER, QUEUE = "m_Shader", "m_CustomRenderQueue"
_FIELDS = ("m_LightmapFlags", "m_DoubleSidedGI", QUEUE)
_EMPTY_VALUES: Values = {"m_TexEnvs": "", "m_Floats": 0.0, "m_Colors": (0.0, 0.0, 0.0)}
_TILING_KEYS = {"scale": "m_Scale", "offset": "m_Offset"}
_DOCUMENT_START = re.compile(r"(?m)^(?=--- !u!)")
_FLOW_PAIR = re.compile(r"(\w+)\s*:\s*([^,}\s]+)")
# Unity moves the last digits of a colour when it converts it to linear and back.
_SAME_WITHIN = 1e-5

_NEW_MATERIAL = """\
%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!21 &2100000
Material:
  serializedVersion: {version}
  m_ObjectHideFlags: 0
  m_CorrespondingSourceObject: {{fileID: 0}}
  m_PrefabInstance: {{fileID: 0}}
  m_PrefabAsset: {{fileID: 0}}
  m_Name:
  m_Shader: {m_Shader}
  {keywords}
  m_LightmapFlags: {m_LightmapFlags}
  m_EnableInstancingVariants: 0
  m_DoubleSidedGI: {m_DoubleSidedGI}
  m_CustomRenderQueue: {m_CustomRenderQueue}
  stringTagMap: {{}}
  disabledShaderPasses: []
  m_SavedProperties:
    serializedVersion: 3
{properties}"""
_VERSION_OBJECT = """\
--- !u!114 &2100001000000000001
MonoBehaviour:
  m_ObjectHideFlags: 11
  m_CorrespondingSourceObject: {{fileID: 0}}
  m_PrefabInstance: {{fileID: 0}}
  m_PrefabAsset: {{fileID: 0}}
  m_GameObject: {{fileID: 0}}
  m_Enabled: 1
  m_EditorHideFlags: 0
  m_Script: {{fileID: 11500000, guid: {script}, type: 3}}
  m_Name:{space}
  m_EditorClassIdentifier:{space}
  version: {version}
"""


class MaterialText:
    """Raises SettingsError for a text that is not a whole material."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._objects = _DOCUMENT_START.split(text.replace("\r\n", "\n"))
        self._index = next((at for at, part in enumerate(self._objects) if part.startswith("--- !u!21 ")), 0)
        # Parsing every object refuses a merge conflict in any of them.
        self._document = [MetaText(part) for part in self._objects][self._index]
        material = self._document.root.find("Material")
        if material is None or not material.find("m_SavedProperties/m_Colors") or text.rfind("{") > text.rfind("}"):
            raise SettingsError("it is damaged or cut short")
        self._material = material

    @classmethod
    def new(cls, values: Values, lists_keywords: bool) -> "MaterialText":
        """A material with these properties, in the form of Unity 2021.2 and later if it `lists_keywords`."""
        fields = {name: _text_of(values.get(name, 0)) for name in (SHADER, *_FIELDS)}
        rows: dict[str, str] = dict.fromkeys(_EMPTY_VALUES, "")
        for name in sorted(key for key in values if "." not in key and key not in fields):
            rows[_section_of(name, values[name])] += textwrap.indent(_row_text(name, values), "    ") + "\n"
        return cls(
            _NEW_MATERIAL.format(
                version=8 if lists_keywords else 6,
                keywords="m_ValidKeywords: []\n  m_InvalidKeywords: []" if lists_keywords else "m_ShaderKeywords: ",
                properties="".join(f"    {section}:\n{text}" for section, text in rows.items()),
                **fields,
            )
        )

    def __str__(self) -> str:
        objects = [*self._objects[: self._index], str(self._document), *self._objects[self._index + 1 :]]
        return "".join(objects).replace("\n", self._newline)

    def values(self) -> Values:
        shader = _flow(self._material.text(SHADER))
        values: Values = {SHADER: shader_reference(*(shader.get(key, "") for key in ("fileID", "guid", "type")))}
        values |= {name: _number(self._material.text(name)) for name in _FIELDS if self._material.find(name)}
        values |= {row.key: _number(row.text()) for row in self._rows("m_Floats")}
        for row in self._rows("m_Colors"):
            color = _numbers(row.text(), "rgba")
            values |= {row.key: color[:3], f"{row.key}.a": color[3]}
        for row in self._rows("m_TexEnvs"):
            values[row.key] = _flow(row.text("m_Texture")).get("guid", "").lower()
            values |= {f"{row.key}.{part}": _numbers(row.text(key), "xy") for part, key in _TILING_KEYS.items()}
        return values

    def set(self, key: str, value: Value) -> None:
        """Give a property a value, and add the property if the file lacks it."""
        name, _, part = key.partition(".")
        if name.startswith("m_"):
            self._document.set(self._material, name, _text_of(value))
            return
        row = self._row(name, _section_of(key, value))
        if isinstance(value, str):
            self._document.set(row, f"{name}/m_Texture", _texture_reference(value))
        elif isinstance(value, tuple) and part:
            self._document.set(row, f"{name}/{_TILING_KEYS[part]}", _flow_text("xy", value))
        elif isinstance(value, tuple) or part:
            old = _numbers(row.text(name), "rgba")
            color = (*value, old[3]) if isinstance(value, tuple) else (*old[:3], value)
            self._document.set(row, name, _flow_text("rgba", color))
        else:
            self._document.set(row, name, _number_text(value))

    def set_name(self, name: str) -> None:
        self._document.set(self._material, "m_Name", quoted(name))

    def set_render_type(self, render_type: str) -> None:
        """An empty one removes the tag, so that the shader's own applies."""
        if (tags := self._material.find("stringTagMap")) is None:
            return
        indent = " " * int(tags.indent)
        tags.children = [tag for tag in tags.children if tag.key != "RenderType"]
        tags.lines = [f"{indent}stringTagMap:{'' if tags.children or render_type else ' {}'}\n"]
        if render_type:
            self._document.set(tags, "RenderType", render_type)

    def change_keywords(self, removed: Collection[str], added: Collection[str]) -> None:
        if not self._material.find("m_ShaderKeywords"):
            self._change_list("m_InvalidKeywords", {*removed, *added}, ())
            self._change_list("m_ValidKeywords", removed, added)
        else:
            keywords = {*self._material.text("m_ShaderKeywords").split()}.difference(removed).union(added)
            self._document.set(self._material, "m_ShaderKeywords", " ".join(sorted(keywords)))

    def change_disabled_passes(self, removed: Collection[str], added: Collection[str]) -> None:
        self._change_list("disabledShaderPasses", removed, added)

    def set_version(self, script: str | None, version: int, replaced_scripts: Collection[str]) -> None:
        """Give the file the object in which a pipeline keeps the material's version, in place of any other's."""
        material = self._objects[self._index]
        self._objects = [part for part in self._objects if not any(guid in part for guid in replaced_scripts)]
        self._index = self._objects.index(material)
        if script is not None:
            self._objects.append(_VERSION_OBJECT.format(script=script, version=version, space=" "))

    def _change_list(self, key: str, removed: Collection[str], added: Collection[str]) -> None:
        old = {item.text() for item in self._material.items(key)}
        if (new := old.difference(removed).union(added)) != old:
            self._document.set_items(self._material, key, (f"- {name}" for name in sorted(new)))

    def _rows(self, section: str) -> list[Entry]:
        return [item.children[0] for item in self._material.items(f"m_SavedProperties/{section}") if item.children]

    def _row(self, name: str, section: str) -> Entry:
        """The item of a list that holds a property. A new one goes where Unity's order puts it."""
        path = f"m_SavedProperties/{section}"
        items = self._material.items(path)
        names = [item.children[0].key if item.children else "" for item in items]
        if name in names:
            return items[names.index(name)]
        place = sum(other < name for other in names)
        row = _row_text(name, {name: _EMPTY_VALUES[section]})
        self._document.set_items(self._material, path, [*items[:place], row, *items[place:]])
        return self._material.items(path)[place]


def unity_text(content: bytes) -> str:
    """The text of a file that Unity wrote. Bytes that are not UTF-8 survive, should it be written again."""
    return content.decode("utf-8-sig", "surrogateescape")


def shader_reference(file_id: int | str, guid: str, kind: int | str) -> str:
    return f"{{fileID: {file_id}, guid: {guid.lower()}, type: {kind}}}"


def is_same(one: Value | None, other: Value | None) -> bool:
    """Whether two values are equal but for Unity's rounding."""
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=_SAME_WITHIN, abs_tol=_SAME_WITHIN)
    return one == other


def as_stored(value: Value) -> Value:
    """The value as it comes back from a file, in 32 bits."""
    if isinstance(value, tuple):
        return tuple(float(_number_text(number)) for number in value)
    return value if isinstance(value, str) else float(_number_text(value))


def _section_of(key: str, value: Value) -> str:
    part = key.partition(".")[2]
    if isinstance(value, str) or part in _TILING_KEYS:
        return "m_TexEnvs"
    return "m_Colors" if isinstance(value, tuple) or part else "m_Floats"


def _row_text(name: str, values: Mapping[str, Any]) -> str:
    """A property with all its parts, as an item of its list."""
    value = values[name]
    if isinstance(value, str):
        return (
            f"- {name}:\n    m_Texture: {_texture_reference(value)}\n"
            f"    m_Scale: {_flow_text('xy', values.get(f'{name}.scale', (1, 1)))}\n"
            f"    m_Offset: {_flow_text('xy', values.get(f'{name}.offset', (0, 0)))}"
        )
    if isinstance(value, tuple):
        return f"- {name}: {_flow_text('rgba', (*value, values.get(f'{name}.a', 1)))}"
    return f"- {name}: {_number_text(value)}"


def _texture_reference(guid: str) -> str:
    return f"{{fileID: 2800000, guid: {guid}, type: 3}}" if guid else "{fileID: 0}"


def _text_of(value: Value) -> str:
    return value if isinstance(value, str) else _number_text(value)


@lru_cache(maxsize=4096)
def _number_text(value: float) -> str:
    """The shortest digits for a 32-bit number, without an exponent, as Unity writes them."""
    limited = 0.0 if math.isnan(value) else min(max(value, -1e30), 1e30) + 0.0
    return np.format_float_positional(np.float32(limited), trim="-")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _flow(text: str) -> dict[str, str]:
    return dict(_FLOW_PAIR.findall(text))


def _numbers(text: str, keys: str) -> tuple[float, ...]:
    pairs = _flow(text)
    return tuple(_number(pairs.get(key, "")) for key in keys)


def _flow_text(keys: str, numbers: tuple[float, ...]) -> str:
    return "{" + ", ".join(f"{key}: {_number_text(number)}" for key, number in zip(keys, numbers, strict=True)) + "}"
