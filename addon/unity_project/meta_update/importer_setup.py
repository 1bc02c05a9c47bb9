"""What an export asks of Unity's importer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from ...asset import Asset, Clip


@dataclass(frozen=True)
class ImporterSetup:
    file_name: str
    """Such as `hero.fbx` or `hero@Run.fbx`."""
    rig: Literal["none", "generic", "humanoid"] = "none"
    """`none` asks for no type: the file keeps its own, unless skins or clips need Generic."""
    human: Mapping[str, str] = field(default_factory=dict)
    """The bone for each of Unity's Humanoid names. Without all the required ones, Unity is left to map them."""
    avatar_source: bytes | None = None
    """For a clip file: the model's updated `.meta`, whose rig type and avatar it takes."""
    root_motion_node: str | None = None
    """By name, for a Generic rig."""
    preserve_hierarchy: bool | None = None
    """None leaves it as it is."""
    unlisted_take: str | None = None
    """A take that is to give no clip, such as the bind pose's."""
    replaced_takes: tuple[Clip, ...] = ()
    """Those of the file that is being replaced, which tell what was trimmed in Unity and what IDs are in use."""
    keep_axes_and_scale: bool = False
    """Whether the asset was made to suit the existing Scale Factor, Convert Units and Bake Axis Conversion."""

    @property
    def model_name(self) -> str:
        return PurePath(self.file_name).stem

    def clips_of(self, asset: Asset) -> list[Clip]:
        return [clip for clip in asset.clips if clip.name != self.unlisted_take]
