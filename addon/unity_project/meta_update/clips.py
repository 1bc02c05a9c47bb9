"""Keeps the list of clips in the Animation tab of Unity's model importer up to date."""

from ...asset import Asset, Clip
from ...files.meta_text import Entry, quoted
from ..conventions import action_of
from ..file_ids import CLASS_NUMBERS, clip_ids, hashed_id
from ..imported_model import ImportedModel
from ..model_meta import UNITY_2019_3, MetaClip, ModelMeta
from .contents import add_new_nodes, extra_moving_bones, has_no_mask, write_whole_mask
from .events import EventsAndCurves, WrittenToClips, written_to
from .frames import Span, follow_take, write_frames
from .importer_setup import Choices, ImporterSetup
from .new_meta import NEW_CLIP

_LIST = "animations/clipAnimations"
_BAKE_INTO_POSE = ("loopBlendOrientation", "loopBlendPositionY", "loopBlendPositionXZ")
_BASED_UPON_ORIGINAL = ("keepOriginalOrientation", "keepOriginalPositionY", "keepOriginalPositionXZ")
_UNTOUCHED_ROOT = dict.fromkeys(_BAKE_INTO_POSE + _BASED_UPON_ORIGINAL, "0") | {"keepOriginalPositionY": "1"}
_UNTOUCHED = _UNTOUCHED_ROOT | {"loopTime": "0", "maskType": "3"}


def with_clips(meta: ModelMeta, asset: Asset, wanted: ImporterSetup, before: ModelMeta | None) -> str:
    """The text of `meta` with an entry for each new take. `before` is the file as Unity had it, if it had one.

    No entry is removed. An empty list stays empty if Unity makes the same clips without one.
    """
    if not asset.clips:
        return str(meta.document)
    unchanged, had_list = str(meta.document), bool(meta.clips)
    _follow_renamed_takes(meta, [clip.name for clip in asset.clips])
    writer = _ClipWriter(ImportedModel(asset, meta), wanted, before)
    for clip in wanted.clips_of(asset):
        writer.write(clip, had_list)
        earlier = wanted.written_before(clip, asset)
        for entry in _events_and_curves(meta, asset, clip, earlier):
            entry.write_events(meta.document, earlier)
            entry.write_curves(meta.document, earlier)
    if before is None or had_list or _needs_list(meta, asset, wanted):
        return str(meta.document)
    return unchanged


def additions_in(meta: ModelMeta, asset: Asset, wanted: ImporterSetup) -> dict[str, WrittenToClips]:
    """The events and curves that the export has given each take in its updated `meta`, for the next export."""
    # The entry of a take that is gone stays, and the take may come back.
    gone = {clip.take for clip in meta.clips} - {clip.name for clip in asset.clips} if wanted.old_additions else set()
    additions = {take: written for take, written in wanted.old_additions.items() if take in gone}
    for clip in (clip for clip in asset.clips if clip.events or clip.parameters):
        earlier = wanted.written_before(clip, asset)
        additions[clip.name] = written_to(_events_and_curves(meta, asset, clip, earlier), earlier)
    return additions


def _events_and_curves(
    meta: ModelMeta, asset: Asset, clip: Clip, earlier: WrittenToClips | None
) -> list[EventsAndCurves]:
    if not (clip.events or clip.parameters or any(earlier or ())):
        return []
    entries = (entry for entry in meta.clip_entries if entry.text("takeName") == clip.name)
    return [EventsAndCurves(entry, clip, asset.frame_rate) for entry in entries]


class _ClipWriter:
    def __init__(self, model: ImportedModel, wanted: ImporterSetup, before: ModelMeta | None) -> None:
        self._model, self._meta, self._wanted, self._before = model, model.meta, wanted, before
        self._old_model = ImportedModel(wanted.old_asset, before) if wanted.old_asset and before else None

    def write(self, clip: Clip, had_list: bool) -> None:
        old_take = self._wanted.old_take(clip.name, self._model.asset)
        entries = [entry for entry in self._meta.clip_entries if entry.text("takeName") == clip.name]
        if entries:
            self._update(clip, entries, old_take)
        elif old_take is None or self._before is None:
            self._set_up_new(clip, self._add(clip, old_take))
        elif not had_list:
            # Unity has had this clip with its default settings, and it keeps those until the artist chooses others.
            entry = self._add(clip, old_take)
            self._apply_choices(clip, [entry], Choices())
            self._keep_up_with_rig(clip, entry, old_take)

    def _shown_name(self, clip: Clip) -> str:
        """The clip's name in Unity, which calls the only take of `hero@Run.fbx` Run."""
        is_alone = len(self._wanted.clips_of(self._model.asset)) == 1
        return (self._wanted.model_name.partition("@")[2] if is_alone else "") or clip.name

    def _add(self, clip: Clip, old_take: Clip | None) -> Entry:
        former_take = old_take.name if old_take and old_take.name != clip.name else None
        entry = _add_entry(self._meta, self._shown_name(clip), clip.name, former_take)
        write_frames(self._meta.document, entry, Span.of(clip, self._model.asset))
        return entry

    def _set_up_new(self, clip: Clip, entry: Entry) -> None:
        self._meta.document.set(entry, "loopTime", int(clip.loop))
        self._write_root_motion(clip, entry)
        if self._meta.facts.is_humanoid:
            write_whole_mask(self._model, entry)

    def _update(self, clip: Clip, entries: list[Entry], old_take: Clip | None) -> None:
        names = (action_of(clip.name), self._shown_name(clip))
        named = [entry for entry in entries if action_of(entry.text("name")) in names]
        # Of several entries for one take, those with other names are parts that someone cut out in Unity.
        self._apply_choices(clip, entries if len(entries) == 1 else named, self._wanted.old_choices or Choices())
        if self._wanted.old_asset and old_take is None:
            # The take was missing from the last export, so the frames in its entry are out of date.
            for entry in named:
                write_frames(self._meta.document, entry, Span.of(clip, self._model.asset))
        for entry in entries:
            self._keep_up_with_rig(clip, entry, old_take)
            if old_take and self._wanted.old_asset:
                spans = Span.of(old_take, self._wanted.old_asset), Span.of(clip, self._model.asset)
                follow_take(self._meta.document, entry, *spans)

    def _apply_choices(self, clip: Clip, entries: list[Entry], old: Choices) -> None:
        """Write the choices that the artist has changed in Blender since the last export."""
        new = self._wanted.choices
        for entry in entries:
            if new.loops.get(clip.name) != old.loops.get(clip.name):
                self._meta.document.set(entry, "loopTime", int(clip.loop))
            if (clip.name in new.root_motion) != (clip.name in old.root_motion):
                self._write_root_motion(clip, entry)

    def _keep_up_with_rig(self, clip: Clip, entry: Entry, old_take: Clip | None) -> None:
        """Keep a clip playing as in Blender when the rig gains a root node, a Humanoid avatar or bones."""
        is_untouched = all(entry.text(key) == value for key, value in _UNTOUCHED_ROOT.items())
        if is_untouched and self._before and not _has_root_motion(self._before):
            self._write_root_motion(clip, entry)
        old_model = self._old_model
        if old_model:
            add_new_nodes(self._model, entry, old_model.paths)
        if has_no_mask(entry) and (extra := extra_moving_bones(self._model, clip)):
            were_dropped = extra_moving_bones(old_model, old_take) if old_model and old_take else extra
            if self._wanted.rig_is_newly_chosen or extra - were_dropped:
                write_whole_mask(self._model, entry)

    def _write_root_motion(self, clip: Clip, entry: Entry) -> None:
        """Set Bake Into Pose, so that a clip with root motion moves the character and others play as in Blender."""
        if _has_root_motion(self._meta):
            moves = clip.name in self._wanted.choices.root_motion | self._wanted.travelling
            values = dict.fromkeys(_BAKE_INTO_POSE, int(not moves)) | dict.fromkeys(_BASED_UPON_ORIGINAL, 1)
            for key, value in values.items():
                self._meta.document.set(entry, key, value)


def _has_root_motion(meta: ModelMeta) -> bool:
    return meta.facts.is_humanoid or meta.has_root_node


def _needs_list(meta: ModelMeta, asset: Asset, wanted: ImporterSetup) -> bool:
    """Whether the entries give other clips than Unity would make of the takes by itself."""
    has_settings = any(entry.text(key) != value for entry in meta.clip_entries for key, value in _UNTOUCHED.items())
    old_takes = {clip.name: wanted.old_take(clip.name, asset) for clip in asset.clips}
    is_renamed = any(old and old.name != name for name, old in old_takes.items())
    hides_new_take = wanted.unlisted_take is not None and old_takes[wanted.unlisted_take] is None
    has_additions = any(clip.events or clip.parameters for clip in asset.clips)
    return has_settings or has_additions or is_renamed or hides_new_take


def _follow_renamed_takes(meta: ModelMeta, takes: list[str]) -> None:
    """Point an entry whose take is gone at the take of the same action, so that it keeps its ID and its events."""
    for entry in meta.clip_entries:
        old = entry.text("takeName")
        heirs = [take for take in takes if action_of(take) == action_of(old)]
        heirs = heirs or [take for take in takes if take == entry.text("name")]
        if old not in takes and len(heirs) == 1:
            meta.document.set(entry, "takeName", quoted(heirs[0]))


def _add_entry(meta: ModelMeta, name: str, take: str, former_take: str | None) -> Entry:
    """Add a clip to the list. It keeps the file ID that Unity gave it while there was no list."""
    listed, clip_class = meta.clips, CLASS_NUMBERS["AnimationClip"]
    has_ids = meta.version >= UNITY_2019_3
    if former_take and not has_ids:
        # An old file finds a clip's ID by its name alone.
        name = former_take
    base, number = name, 0
    while any(clip.name == name for clip in listed):
        number += 1
        name = f"{base} {number}"

    entry = meta.document.append(
        meta.importer, _LIST, NEW_CLIP if has_ids else NEW_CLIP.replace("  internalID: 0\n", "")
    )
    meta.document.set(entry, "name", quoted(name))
    meta.document.set(entry, "takeName", quoted(take))
    if has_ids:
        in_use = {file_id for clip in listed for file_id in clip_ids(meta, clip)}
        unlisted = MetaClip(former_take or take, take, 0)
        options = [*clip_ids(meta, unlisted), *(hashed_id("AnimationClip", take, n) for n in range(len(in_use) + 1))]
        file_id = next(option for option in options if option not in in_use)
        meta.document.set(entry, "internalID", file_id)
        if file_id not in meta.id_table.get((clip_class, name), ()):
            row = f"- first:\n    {clip_class}: {file_id}\n  second: {quoted(name)}"
            meta.document.append(meta.importer, "internalIDToNameTable", row)
    return entry
