"""The options of the export."""

from dataclasses import dataclass
from typing import Literal

SKIPPABLE = ("hidden", "unrendered", "cameras", "lights", "empties")
# Unity's own limit.
MOST_WEIGHTS = 255


@dataclass(frozen=True)
class ExportOptions:
    preset: Literal["none", "prop", "kit", "character", "humanoid"] = "none"
    clips: Literal["scene", "actions", "all", "nla", "list", "none", "auto"] = "auto"
    clip_files: bool = False
    split: Literal["none", "object", "collection"] = "none"
    name: str = "{file}_{part}"
    group_lods: bool = False
    to_origin: bool = False
    skip: str = ""
    """Some of SKIPPABLE, by commas."""
    rig: Literal["as-is", "game", "humanoid"] = "as-is"
    sockets: str = ""
    """The names of bones that a game rig keeps though they deform nothing, by commas."""
    bone_axis: Literal["Y", "X", "Z", "-Y", "-X", "-Z"] = "Y"
    max_weights: int = 0
    """0 keeps all."""
    deform_only: bool = False
    armature_node: bool = True
    leaf_bones: bool = False
    camera_leaves: bool = False
    path_mode: Literal["AUTO", "ABSOLUTE", "RELATIVE", "MATCH", "STRIP", "COPY"] = "AUTO"
    embed_textures: bool = False
    use_custom_props: bool = False
    use_tspace: bool = False
    use_triangles: bool = False
    linear_colors: bool = False
    active_first: bool = False
    meta: bool | Literal["auto"] = "auto"
    """`auto` writes it only in a Unity project. An export settles that for each destination before it starts."""
    match: bool = True
    keep_safe: bool = True
    saved: bool = False
    """Write the assets that the scene has saved, in place of the scene."""

    def skips(self, kind: str) -> bool:
        return kind in self.skip.split(",")

    @property
    def takes_whole_actions(self) -> bool:
        """Whether an action counts whole and at its own speed, however its NLA strips trim and scale it."""
        return self.clips in ("auto", "actions", "all", "list")

    @property
    def socket_names(self) -> frozenset[str]:
        return frozenset(name.strip() for name in self.sockets.split(","))
