"""The frames of a `.meta`'s clips, which count at the file's frame rate, and whether a clip was edited in Unity."""

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ...asset import Asset, Clip
from ...files.meta_text import Entry, MetaText
from ..model_meta import ModelMeta
from .events import WrittenToClips, has_additions_from_unity
from .new_meta import NEW_CLIP
from .project_record import ProjectRecord

_PLAIN_ENTRY = MetaText(NEW_CLIP).root.children[0]
# An export writes these itself, with values that depend on the clip.
_SET_BY_EXPORT = ("name", "takeName", "internalID", "firstFrame", "lastFrame", "loopTime", "maskType", "transformMask")
_ADDITIONS = ("events", "curves")
_ROOT_MOTION = ("loopBlendOrientation", "loopBlendPosition", "keepOriginal")


class Span(NamedTuple):
    """The first and last frame of a take, at its file's frame rate."""

    first: float
    last: float
    frame_rate: float

    @classmethod
    def of(cls, take: Clip, asset: Asset) -> "Span":
        return cls(take.start * asset.frame_rate, take.stop * asset.frame_rate, asset.frame_rate)

    @property
    def length(self) -> float:
        return self.last - self.first


def write_frames(document: MetaText, entry: Entry, take: Span) -> None:
    _write(document, entry, {"firstFrame": take.first, "lastFrame": take.last})


def follow_take(document: MetaText, entry: Entry, old: Span, new: Span) -> None:
    """Update a clip's frames for its changed take. A whole clip stays whole, and a trimmed one keeps its motion."""
    if all(abs(before - now) < 1e-2 for before, now in zip(old, new, strict=True)):
        return
    scale = _frames_for_one(old, new)
    has_moved = abs(new.length - old.length * scale) < 0.5
    shift = new.first - old.first * scale if has_moved else 0.0
    frames = {key: _frame(entry, key) * scale + shift for key in ("firstFrame", "lastFrame")}
    # Unity gives the clip of a single pose the length of a frame, which it must not lose.
    is_single_pose = old.length == new.length == 0
    if not is_trimmed(entry, old) and not is_single_pose:
        frames = {"firstFrame": new.first, "lastFrame": new.last}
    if entry.text("hasAdditiveReferencePose") == "1":
        frames["additiveReferencePoseFrame"] = _frame(entry, "additiveReferencePoseFrame") * scale + shift
    _write(document, entry, frames)


def is_trimmed(entry: Entry, take: Span) -> bool:
    """Whether a clip holds less than its take, beyond Unity's rounding to whole frames."""
    return _frame(entry, "firstFrame") > take.first + 0.51 or _frame(entry, "lastFrame") < take.last - 0.51


def _frames_for_one(old: Span, new: Span) -> float:
    """How many frames of the new take stand for one of the old.

    Finer sampling multiplies the frames. A new frame rate in the scene leaves the keys on the frames that they had.
    """
    ratio = new.frame_rate / old.frame_rate
    factor = max(ratio, 1 / ratio)
    lasts_as_long = abs(new.length - old.length * ratio) < 0.5
    has_same_frames = abs(new.length - old.length) < 0.5
    return ratio if lasts_as_long or (abs(factor - round(factor)) < 1e-4 and not has_same_frames) else 1.0


def _frame(entry: Entry, key: str) -> float:
    try:
        return float(entry.text(key))
    except ValueError:
        return math.nan


def _write(document: MetaText, entry: Entry, frames: dict[str, float]) -> None:
    for key, frame in frames.items():
        if math.isfinite(frame) and not math.isclose(_frame(entry, key), frame, abs_tol=1e-3):
            document.set(entry, key, f"{round(frame, 3) + 0.0:.10g}")


def takes_edited_in_unity(meta: ModelMeta, path: Path, model: Asset, record: ProjectRecord) -> set[str]:
    """The takes whose clips in the `.meta` are no longer as the export of `model`, the FBX at `path`, wrote them."""
    if record.choices is None:
        return {clip.take for clip in meta.clips}
    takes = {clip.name: clip for clip in model.clips}
    edited = {take for take, count in Counter(clip.take for clip in meta.clips).items() if count > 1}
    for entry in meta.clip_entries:
        take = entry.text("takeName")
        if take in takes and (
            entry.text("name") not in (take, path.stem.partition("@")[2])
            or is_trimmed(entry, Span.of(takes[take], model))
            or (entry.text("loopTime") == "1") != (take in record.looping)
            or _has_changed_settings(entry)
            or has_additions_from_unity(entry, record.additions.get(take, WrittenToClips()))
        ):
            edited.add(take)
    return edited


def _has_changed_settings(entry: Entry) -> bool:
    """Whether a clip has anything set in Unity, such as Loop Pose or a mask that turns a bone off."""
    keys = (child.key for child in _PLAIN_ENTRY.children if child.key not in _SET_BY_EXPORT + _ADDITIONS)
    return (
        any(entry.text(key) != _PLAIN_ENTRY.text(key) for key in keys if not key.startswith(_ROOT_MOTION))
        or entry.text("maskType") == "1"
        or any(row.text("weight") != "1" for row in entry.items("transformMask"))
    )
