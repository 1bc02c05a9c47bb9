"""Applies the safe fixes, or the short way for one finding."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from ..blender.animation.keys.curves import read_curve
from ..blender.animation.keys.tracks import ActionLayer
from ..blender.data.context import SceneContext
from ..blender.scope.export_filter import exported_objects
from ..blender.state.restore import unkeyed_poses_restored
from ..blender.state.storage import dismissals_of
from ..checks.fault import Span, during, whole_frames
from ..errors import EditError
from ..findings import Finding, subject
from ..motion.short_keys import changed_spans, probe_times, shortened
from ..results import Result
from ..settings import Settings
from .check.context import CheckContext, Focus
from .check.keys import KeyFault, key_faults
from .check.scene import check_context, check_scene


def fix_scene(scene_context: SceneContext, settings: Settings) -> Result:
    """Apply every safe fix. The result lists what changed and the findings that remain."""
    changes = fix_safely(scene_context, settings, lambda _: True)
    return replace(check_scene(scene_context, settings), changes=changes)


def fix_safely(scene_context: SceneContext, settings: Settings, wanted: Callable[[Finding], bool]) -> list[str]:
    """Apply the safe fix of each finding that is `wanted` and not ignored or dismissed. Returns what changed."""
    dismissals = dismissals_of(scene_context.scene)

    def is_due(finding: Finding) -> bool:
        counts = finding.code not in settings.ignore and not dismissals.cover(finding)
        return finding._remedy == "safe" and counts and wanted(finding)

    return _take_short_ways(scene_context, settings, is_due)


def fix_flip(scene_context: SceneContext, settings: Settings, finding: Finding) -> list[str]:
    """Fix one flip, even one that may be a meant turn."""
    changes = _take_short_ways(scene_context, settings, lambda other: other == finding and other._remedy is not None)
    if not changes:
        raise EditError("The scene has changed since it was checked. Check again")
    return changes


def _take_short_ways(scene_context: SceneContext, settings: Settings, wanted: Callable[[Finding], bool]) -> list[str]:
    exported = exported_objects(scene_context, settings)
    with check_context(scene_context, settings, exported) as context:
        # Objects that share an action each report its flips, but its curves must change once.
        by_curves: dict[tuple[object, ...], dict[int, KeyFault]] = defaultdict(dict)
        for found in key_faults(context, Focus.on_scene(context)):
            if found.flip and wanted(found.finding()):
                by_curves[found.keyed.fcurves].setdefault(found.flip.jumps[0].key, found)
        if not by_curves:
            return []
        with unkeyed_poses_restored(scene_context):
            return [change for flips in by_curves.values() for change in _shorten(context, list(flips.values()))]


def _shorten(context: CheckContext, faults: list[KeyFault]) -> list[str]:
    """Take the short way for these flips of one track. Returns a sentence for each, with the frames that changed."""
    keyed = faults[0].keyed
    flips = [found.flip for found in faults if found.flip]
    times = probe_times(keyed.track)
    before = keyed.track.at(times)
    added = keyed.write_keys(shortened(keyed.track, keyed.keyframes(), flips))
    after = replace(keyed.track, curves=tuple(fcurve and read_curve(fcurve) for fcurve in keyed.fcurves)).at(times)
    users = context.fix_blockers.users_of(keyed)
    played = [layer for obj in users for layer in context.assigned_layers(obj) if layer.action == keyed.layer.action]
    changes = []
    for found, span in zip(faults, changed_spans(keyed.track, flips, before, after), strict=True):
        name, action = subject(found.keyed.obj.name, found.keyed.bone), found.keyed.layer.action.name
        frames = _scene_frames(span, played or [keyed.layer])
        changes.append(f"{name} now takes the short way in {action}, which changes its motion {during(frames)}.")
    if len(users) > 1:
        changes[-1] += f" So do {len(users) - 1} more that share the action."
    if added:
        keys = "1 key was" if added == 1 else f"{added:,} keys were"
        changes[-1] += f" {keys} added, so that the other channels' keys keep their pose."
    return changes


def _scene_frames(span: Span, layers: list[ActionLayer]) -> Span:
    """From the first to the last frame at which any of these layers plays the action's times in `span`."""
    frames = []
    for layer in layers:
        first, last = sorted(layer.offset + layer.stretch * time for time in span)
        frames += [first, last + layer.repeated_frames]
    return whole_frames(min(frames), max(frames))
