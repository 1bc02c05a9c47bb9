"""Tells which clip entries of a `.meta` hold work that was done in Unity."""

from collections import Counter
from pathlib import Path

from ...asset import Asset
from ..meta_text import Entry, MetaText
from ..model_meta import ModelMeta
from .frames import Span, is_trimmed
from .new_meta import NEW_CLIP
from .project_record import read_project_record

_PLAIN_ENTRY = MetaText(NEW_CLIP).root.children[0]
# An export writes these itself, with values that depend on the clip.
_SET_BY_EXPORT = ("name", "takeName", "internalID", "firstFrame", "lastFrame", "loopTime", "maskType", "transformMask")
_ROOT_MOTION = ("loopBlendOrientation", "loopBlendPosition", "keepOriginal")


def takes_edited_in_unity(meta: ModelMeta, path: Path, model: Asset) -> set[str]:
    """The takes whose entries are not as an export of `model`, the FBX at `path`, wrote them."""
    entries, record = meta.clip_entries, read_project_record(path)
    if record.choices is None:
        return {clip.take for clip in meta.clips}
    takes = {clip.name: clip for clip in model.clips}
    edited = {take for take, count in Counter(clip.take for clip in meta.clips).items() if count > 1}
    for entry in entries:
        take = entry.text("takeName")
        if take in takes and (
            entry.text("name") not in (take, path.stem.partition("@")[2])
            or is_trimmed(entry, Span.of(takes[take], model))
            or (entry.text("loopTime") == "1") != (take in record.looping)
            or _has_own_settings(entry)
        ):
            edited.add(take)
    return edited


def _has_own_settings(entry: Entry) -> bool:
    """Such as events, curves, Loop Pose, or a mask that turns a bone off."""
    keys = (own.key for own in _PLAIN_ENTRY.children if own.key not in _SET_BY_EXPORT)
    return (
        any(entry.text(key) != _PLAIN_ENTRY.text(key) for key in keys if not key.startswith(_ROOT_MOTION))
        or entry.text("maskType") == "1"
        or any(row.text("weight") != "1" for row in entry.items("transformMask"))
    )
