"""Decides which takes an export has, and what plays in each. A take is one animation in an FBX file."""

from .choice import clip_list, entries_of, gets_separate_clip, listed_take, rigs_in_bind_pose, takes_of, takes_of_parts
from .takes import Take, TakeSources, animation_sources, strip_takes, timeline

__all__ = [
    "Take",
    "TakeSources",
    "animation_sources",
    "clip_list",
    "entries_of",
    "gets_separate_clip",
    "listed_take",
    "rigs_in_bind_pose",
    "strip_takes",
    "takes_of",
    "takes_of_parts",
    "timeline",
]
