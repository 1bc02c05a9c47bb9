"""The importer's list of clips."""

from ...asset import Asset, Clip
from ..conventions import action_of
from ..file_ids import CLASS_NUMBERS, clip_ids, hashed_id
from ..meta_text import Entry, quoted
from ..model_meta import UNITY_2019_3, ClipEntry, ModelMeta
from .importer_setup import ImporterSetup
from .new_meta import NEW_CLIP

_LIST = "animations/clipAnimations"
_BAKE_INTO_POSE = ("loopBlendOrientation", "loopBlendPositionY", "loopBlendPositionXZ")
_BASED_UPON_ORIGINAL = ("keepOriginalOrientation", "keepOriginalPositionY", "keepOriginalPositionXZ")


def write_clips(meta: ModelMeta, asset: Asset, wanted: ImporterSetup) -> None:
    """Give each take an entry. No entry is removed, and one that was trimmed in Unity keeps its frames."""
    clips = wanted.clips_of(asset)
    takes = [clip.name for clip in asset.clips]
    lost_takes = [take.name for take in wanted.replaced_takes if take.name not in takes]
    had_list = bool(meta.clips)
    _follow_renamed_takes(meta, takes)
    for clip in clips:
        # Unity shows the one take of `hero@Run.fbx` as Run.
        shown = (wanted.model_name.partition("@")[2] if len(clips) == 1 else "") or clip.name
        entries = [entry for entry in meta.importer.items(_LIST) if entry.text("takeName") == clip.name]
        if not entries:
            former = [take for take in lost_takes if action_of(take) == clip.name and not had_list]
            entry = _add_entry(meta, shown, clip.name, former[0] if former else None)
            _write_frames(meta, entry, clip, asset.frame_rate)
            _write_playback(meta, entry, clip, is_new=True)
            continue
        before = next((take for take in wanted.replaced_takes if action_of(take.name) == action_of(clip.name)), None)
        own = [entry for entry in entries if action_of(entry.text("name")) in (action_of(clip.name), shown)]
        for entry in entries:
            if _spans(entry, before, asset.frame_rate) if before else entry in own:
                _write_frames(meta, entry, clip, asset.frame_rate)
        for entry in own:
            _write_playback(meta, entry, clip, is_new=False)
        if not own and len(entries) == 1 and clip.loop:
            meta.document.set(entries[0], "loopTime", 1)


def _follow_renamed_takes(meta: ModelMeta, takes: list[str]) -> None:
    """Point an entry whose take is gone at the take of the same action, so that it keeps its ID and its events."""
    for entry in meta.importer.items(_LIST):
        old = entry.text("takeName")
        heirs = [take for take in takes if action_of(take) == action_of(old)]
        heirs = heirs or [take for take in takes if take == entry.text("name")]
        if old not in takes and len(heirs) == 1:
            meta.document.set(entry, "takeName", quoted(heirs[0]))


def _add_entry(meta: ModelMeta, name: str, take: str, former_take: str | None) -> Entry:
    """The clip gets the ID that it had without a list."""
    listed, clip_class = meta.clips, CLASS_NUMBERS["AnimationClip"]
    has_ids = meta.version >= UNITY_2019_3
    if former_take and not has_ids:
        # An old file finds a clip's ID by its name alone.
        name = former_take
    base, number = name, 0
    while any(clip.name == name for clip in listed):
        name = f"{base} {(number := number + 1)}"

    entry = meta.document.append(
        meta.importer, _LIST, NEW_CLIP if has_ids else NEW_CLIP.replace("  internalID: 0\n", "")
    )
    meta.document.set(entry, "name", quoted(name))
    meta.document.set(entry, "takeName", quoted(take))
    if has_ids:
        in_use = {file_id for clip in listed for file_id in clip_ids(meta, clip)}
        unlisted = ClipEntry(former_take or take, take, 0)
        options = [*clip_ids(meta, unlisted), *(hashed_id("AnimationClip", take, n) for n in range(len(in_use) + 1))]
        file_id = next(option for option in options if option not in in_use)
        meta.document.set(entry, "internalID", file_id)
        if file_id not in meta.id_table.get((clip_class, name), ()):
            row = f"- first:\n    {clip_class}: {file_id}\n  second: {quoted(name)}"
            meta.document.append(meta.importer, "internalIDToNameTable", row)
    return entry


def _spans(entry: Entry, take: Clip, frame_rate: float) -> bool:
    """Whether the entry was not trimmed in Unity, which rounds a take's ends to whole frames."""
    try:
        first, last = float(entry.text("firstFrame")), float(entry.text("lastFrame"))
    except ValueError:
        return True
    return first <= take.start * frame_rate + 0.5 and last >= take.stop * frame_rate - 0.5


def _write_frames(meta: ModelMeta, entry: Entry, clip: Clip, frame_rate: float) -> None:
    for key, seconds in (("firstFrame", clip.start), ("lastFrame", clip.stop)):
        meta.document.set(entry, key, f"{round(seconds * frame_rate, 3) + 0.0:.10g}")


def _write_playback(meta: ModelMeta, entry: Entry, clip: Clip, is_new: bool) -> None:
    """The loop and the root motion. Root motion that someone set up in Unity is never turned off."""
    meta.document.set(entry, "loopTime", int(clip.loop))
    root_nodes = map(meta.importer.text, ("humanDescription/rootMotionBoneName", "animations/motionNodeName"))
    if not (meta.facts.is_humanoid or any(root_nodes)):
        return
    moving, baked = (
        dict.fromkeys(_BAKE_INTO_POSE, bake) | dict.fromkeys(_BASED_UPON_ORIGINAL, "1") for bake in ("0", "1")
    )
    is_ours = is_new or {key: entry.text(key) for key in moving} in (moving, baked)
    if is_ours or (clip.root_motion and entry.text("loopBlendPositionXZ") == "1"):
        for key, value in (moving if clip.root_motion else baked).items():
            meta.document.set(entry, key, value)
