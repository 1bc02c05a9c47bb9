"""What a `.meta` says about Unity's importer beyond the settings that a user can also give to True Up."""

from dataclasses import dataclass
from enum import IntEnum


class AnimationType(IntEnum):
    """The Rig tab's Animation Type."""

    NONE = 0
    LEGACY = 1
    GENERIC = 2
    HUMANOID = 3


@dataclass(frozen=True)
class ImporterFacts:
    """Import settings that only a `.meta` can give. Each default is what a `.meta` means by leaving the key out."""

    import_animation: bool = True
    import_blend_shapes: bool = True
    import_visibility: bool = True
    animation_type: AnimationType = AnimationType.GENERIC
    avatar_setup: int | None = None
    """0 no avatar, 1 from this model, 2 copied. None in a file from before Unity 2019.3."""
    has_extra_root: bool | None = None
    """None in a file that is too old to say."""
    extra_root_needs_avatar: bool = False
    skin_weights_mode: int = 0
    max_bones_per_vertex: int = 4
    file_ids_generation: int = 1
    name_collision_strategy: int = 0

    @property
    def max_weights(self) -> int:
        """How many weights of a vertex Unity keeps."""
        return self.max_bones_per_vertex if self.skin_weights_mode == 1 else 4

    @property
    def is_humanoid(self) -> bool:
        return self.animation_type is AnimationType.HUMANOID

    @property
    def extra_root_ignored(self) -> bool:
        """Whether it asks for an extra root that, as users report, Unity leaves out for lack of an avatar."""
        return bool(self.has_extra_root) and self.extra_root_needs_avatar and self.avatar_setup == 0

    @property
    def adds_root(self) -> bool:
        """Whether Unity puts a root above a lone top node, of whatever kind."""
        if self.has_extra_root is None:
            return self.is_humanoid
        return self.has_extra_root and not self.extra_root_ignored
