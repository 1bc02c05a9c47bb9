"""Finds the keyed custom properties that become curves for the Animator's parameters."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, cast

import bpy

from ..data.actions import animated_data_blocks
from .keyed_values import CUSTOM_PROPERTY
from .keys.timeline import playing_curves
from .keys.tracks import ActionLayer

_IK_FK = re.compile(r"ik.{0,4}fk|fk.{0,4}ik", re.IGNORECASE)


class KeyedProperty(NamedTuple):
    """One number of a custom property of a data-block or of a bone."""

    data_block: Any
    path: str
    component: int | None
    """Which number of an array it is."""
    name: str
    holder: str
    """The name of the bone, or else of the data-block."""

    def value(self) -> Any:
        value = self.data_block.path_resolve(self.path)
        return value if self.component is None else value[self.component]


def keyed_custom_properties(layers: Iterable[ActionLayer]) -> list[KeyedProperty]:
    """The custom properties that these actions and strips key. Keys can outlive their property, and then do nothing."""
    found = []
    for layer in layers:
        for curve in (curve for curve in playing_curves(layer) if curve.data_path.endswith('"]')):
            if (match := CUSTOM_PROPERTY.fullmatch(curve.data_path)) is None:
                continue
            bone, name = (bpy.utils.unescape_identifier(text or "") for text in match.groups())
            try:
                value = layer.obj.path_resolve(curve.data_path)
            except ValueError:
                continue
            keyed = KeyedProperty(layer.obj, curve.data_path, None, name, bone or layer.obj.name)
            if isinstance(value, int | float):
                found.append(keyed)
            elif isinstance(value, bpy.types.bpy_prop_array) and curve.array_index < len(cast(Any, value)):
                found.append(keyed._replace(component=curve.array_index, name=f"{name}_{curve.array_index}"))
    return list(dict.fromkeys(found))


def parameter_names(properties: Iterable[KeyedProperty]) -> dict[KeyedProperty, str]:
    """The parameter for each property of one model. Namesakes get their holder's name in front."""
    names = {keyed: keyed.name for keyed in properties}
    counts = Counter(names.values())
    names |= {keyed: f"{keyed.holder}.{name}" for keyed, name in names.items() if counts[name] > 1}
    counts = Counter(names.values())
    names |= {keyed: f"{keyed.data_block.name}.{name}" for keyed, name in names.items() if counts[name] > 1}
    # Objects from different libraries may have one name, and so may an object and its mesh.
    seen: Counter[str] = Counter()
    for keyed in sorted(names, key=lambda keyed: (keyed.data_block.name_full, keyed.data_block.id_type)):
        seen[name := names[keyed]] += 1
        if seen[name] > 1:
            names[keyed] = f"{name}_{seen[name]}"
    return names


class RigSwitches:
    """Tells which custom properties control something in Blender. Their effect is baked into the clips."""

    def includes(self, keyed: KeyedProperty) -> bool:
        if _IK_FK.search(keyed.name) or (keyed.data_block, keyed.path) in self._read_by_variables:
            return True
        animation = keyed.data_block.animation_data
        subscript = keyed.path[keyed.path.rindex('["') :]
        drivers = [curve.driver for curve in animation.drivers] if animation else []
        return any(driver.use_self and subscript in driver.expression.replace("'", '"') for driver in drivers)

    @cached_property
    def _read_by_variables(self) -> set[tuple[Any, str]]:
        read = set()
        drivers = (curve.driver for data_block in animated_data_blocks() for curve in data_block.animation_data.drivers)
        for target in (target for driver in drivers for variable in driver.variables for target in variable.targets):
            data_block, path = target.id, re.sub(r"\[\d+\]$", "", target.data_path)
            if path.startswith(("data.", "data[")):
                data_block, path = getattr(data_block, "data", None), path.removeprefix("data").removeprefix(".")
            read |= {(data_block, path), (data_block, path.replace("'", '"'))}
        return read
