"""The options of the export."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ExportOptions:
    clips: Literal["scene", "actions"] = "scene"
    split: Literal["none", "object", "collection"] = "none"
    to_origin: bool = False
    deform_only: bool = False
    armature_node: bool = True
