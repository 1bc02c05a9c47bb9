"""What an export asks of Unity's importer, and what the export before it asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal, NamedTuple

from ...asset import Asset, Clip
from ..conventions import action_of
from ..model_meta import ModelMeta
from ..project import EditorVersion
from .events import WrittenToClips

Rig = Literal["none", "generic", "humanoid"]


class Choices(NamedTuple):
    """What the artist chose in Blender that Unity has a setting for, and that an FBX's contents do not show.

    A choice overrules Unity's setting only in the export in which it changes.
    """

    rig: Rig = "none"
    """With `none` the `.meta` keeps its rig type, unless new skins or clips need Generic."""
    loops: Mapping[str, bool] = {}
    """Whether each take loops, for those takes where the artist has said so."""
    root_motion: frozenset[str] = frozenset()
    """The takes that are marked for root motion."""


@dataclass(frozen=True)
class ImporterSetup:
    """Everything besides the Asset that decides how one file's `.meta` is written."""

    file_name: str
    """Such as `hero.fbx` or `hero@Run.fbx`."""
    choices: Choices = field(default_factory=Choices)
    human: Mapping[str, str] = field(default_factory=dict)
    """The bone for each of Unity's Humanoid names. Without all the required ones, Unity is left to map them."""
    avatar_source: ModelMeta | None = None
    """For a clip file: the model's updated `.meta`, whose rig type and avatar it takes."""
    root_motion_node: str | None = None
    """The name of the root node for a Generic rig."""
    travelling: frozenset[str] = frozenset()
    """The takes in which the whole rig travels. As new clips they get root motion without being marked."""
    gains_clip_files: bool = False
    """Whether this is a model whose clips are written to files of their own for the first time."""
    unlisted_take: str | None = None
    """A take that Unity should make no clip of, such as the one that holds the bind pose."""
    resets_axes_and_scale: bool = False
    """Whether the file's axes or scale change, so that the old Scale Factor and related settings no longer suit it."""
    turns_on_contents: bool = False
    """Whether to turn on the import of all that the model holds, and not only of what it has gained."""
    generates_lightmap_uvs: bool | None = None
    """What to set Generate Lightmap UVs to. None leaves it."""
    editor: EditorVersion | None = None
    old_asset: Asset | None = None
    """The file that is being replaced, which tells what is new in Blender and what was trimmed in Unity."""
    old_choices: Choices | None = None
    """The choices of the export that wrote the old file, if that export also wrote the `.meta`."""
    old_additions: Mapping[str, WrittenToClips] = field(default_factory=dict)
    """The events and curves that earlier exports gave each take."""

    @property
    def model_name(self) -> str:
        return PurePath(self.file_name).stem

    @property
    def rig_is_newly_chosen(self) -> bool:
        return self.choices.rig not in ("none", (self.old_choices or Choices()).rig)

    def clips_of(self, asset: Asset) -> list[Clip]:
        return [clip for clip in asset.clips if clip.name != self.unlisted_take]

    def written_before(self, clip: Clip, asset: Asset) -> WrittenToClips | None:
        """The events and curves that earlier exports gave a take. None if the old file is gone, so nothing tells."""
        if self.old_asset is None:
            return None
        old_take = self.old_take(clip.name, asset)
        return self.old_additions.get(old_take.name if old_take else clip.name, WrittenToClips())

    def old_take(self, name: str, asset: Asset) -> Clip | None:
        """The old file's take that `asset` now calls `name`. The old name of `Walk` may have been `Armature|Walk`."""
        old = {take.name: take for take in self.old_asset.clips if take.curves} if self.old_asset else {}
        gone = sorted(old.keys() - {clip.name for clip in asset.clips})
        return old.get(name) or next((old[take] for take in gone if action_of(take) == action_of(name)), None)
