"""Gives an export the takes of the files that it replaces, or those that Blender's own exporter would write."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...asset import TRANSFORM_CHANNELS, Asset, Clip
from ...asset.curves import changing
from ...asset.posing import with_ancestors
from ...blender.animation.clips.take_names import TakeNames, stock_take_names
from ...blender.data.context import SceneContext, open_file
from ...settings import TRAITS, Settings
from ...settings.clip_list import IMPORTED_ZERO
from ...settings.resolved import NamedTake
from ...unity_project.file_ids import takes_in_meta
from ...unity_project.model_meta import ModelMeta
from .existing import ExistingFiles
from .outlines import FbxOutline

# The values of `clips` under which takes keep their old names. With the others, the artist has chosen the names.
_FOLLOWS_OLD_NAMES = ("auto", "scene", "actions", "all")
_STILL, _CHANGED = 1e-4, 1e-2


def with_route_takes(scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> Settings:
    """The settings with the takes that Blender's FBX exporter would write, if the export imitates it.

    From the menu, that exporter writes strips and actions. When Unity imports a `.blend`, it writes the timeline.
    Older versions wrote each action there too, and the `.meta` beside the `.blend` may still list those.
    """
    if settings.stock is None or settings.clips not in _FOLLOWS_OLD_NAMES:
        return settings
    names = _names_in(scene_context, settings, objects)
    if TRAITS[settings.stock.route].has_take_for_each_action:
        return _with_takes(settings, (take for name in stock_take_names(objects) for take in names.takes_called(name)))
    meta = ModelMeta.beside(blend) if (blend := open_file()) else ModelMeta()
    listed = takes_in_meta(meta)
    if meta.clips:
        # That `.meta` is to become the FBX's, and its clips count frames at the scene's rate.
        settings = replace(settings, samples_per_frame=(1,))
    takes = [
        *(take for name in listed for take in names.takes_called(name)),
        NamedTake(scene_context.scene.name, "timeline"),
    ]
    nodes = frozenset(obj.name for obj in objects)
    return _with_takes(settings, (take._replace(nodes=nodes) if take.kind == "timeline" else take for take in takes))


def with_old_takes(
    scene_context: SceneContext, settings: Settings, old: Iterable[Asset], objects: Sequence[Any]
) -> Settings:
    """The settings with the takes of the `old` files, among which are the clip files."""
    holders: dict[str, list[tuple[Asset, Clip]]] = {}
    for asset in old:
        for clip in asset.clips:
            holders.setdefault(clip.name, []).append((asset, clip))
    if not holders or settings.clips not in _FOLLOWS_OLD_NAMES:
        return settings
    names, takes = _names_in(scene_context, settings, objects), []
    for name, clips in holders.items():
        found = names.takes_called(name)
        if not found and _may_be_the_timeline(scene_context, settings, *clips[0]):
            found = [NamedTake(name, "timeline")]
        is_stock = settings.stock is not None or "|" in name
        for take in found:
            if take.kind == "timeline":
                takes.append(take._replace(nodes=frozenset().union(*(_moved_nodes(*held) for held in clips))))
            else:
                with_shapes = is_stock and any(_moves_shapes(clip) for _, clip in clips)
                frames = take.frames and _imported_span(clips[0][1], take.frames, scene_context.frame_rate)
                takes.append(take._replace(with_shapes=with_shapes, frames=frames))
    return _with_takes(settings, takes)


def _names_in(scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> TakeNames:
    return TakeNames(scene_context.scene, objects, settings.stock is not None, is_listed=settings.clips == "auto")


def _with_takes(settings: Settings, takes: Iterable[NamedTake]) -> Settings:
    """Keep the takes that suit `clips`: the timeline for `scene`, the others for `actions` and `all`, or both."""
    kept: dict[object, NamedTake] = {}
    for take in takes:
        is_timeline = take.kind == "timeline"
        if settings.clips == "auto" or is_timeline == (settings.clips == "scene"):
            kept.setdefault(None if is_timeline else take[:3], take)
    return replace(settings, named_takes=tuple(kept.values()))


def with_old_frame_rate(
    scene_context: SceneContext, settings: Settings, old: Mapping[Path, FbxOutline], existing: ExistingFiles
) -> Settings:
    """A `.meta` counts its clips in the file's frames, so the rate stays as it is unless that `.meta` is updated."""
    if settings.meta:
        return settings
    listed = [outline for path, outline in old.items() if existing.meta_outline(path).lists_clips]
    if not listed:
        return settings
    rate = listed[0].frame_rate / scene_context.frame_rate
    same = [samples for samples in settings.samples_per_frame if math.isclose(rate, samples, rel_tol=1e-4)]
    return replace(settings, samples_per_frame=tuple(same) or (1,))


def _may_be_the_timeline(scene_context: SceneContext, settings: Settings, asset: Asset, clip: Clip) -> bool:
    """Whether an old take whose name matches nothing is the timeline of a renamed scene, and no deleted action."""
    if settings.clips == "scene":
        return len(asset.clips) == 1 and "|" not in clip.name
    frames = np.array([clip.start, clip.stop]) * scene_context.frame_rate
    spans_it = np.allclose(frames, (scene_context.scene.frame_start, scene_context.scene.frame_end), atol=0.01)
    # An action's take always starts at zero, so a take that starts there counts only if it is the only one.
    return bool(spans_it and "|" not in clip.name and (clip.start != 0 or len(asset.clips) == 1))


def _imported_span(clip: Clip, keyed: tuple[int, int], rate: float) -> tuple[int, int] | None:
    """The frames of an old take that was imported into Blender, which may reach beyond its action's keys.

    None if the artist has since moved, shortened or extended the keys.
    """
    first, last = (round(seconds * rate) + IMPORTED_ZERO for seconds in (clip.start, clip.stop))
    if keyed[0] < first - 1 or last + 1 < keyed[1]:
        return None
    for curve in changing(clip.curves, _CHANGED):
        changes = np.flatnonzero(np.abs(np.diff(curve.values)) > _CHANGED)
        frames = curve.seconds * rate + IMPORTED_ZERO
        if len(changes) and (frames[changes[0]] < keyed[0] - 1 or keyed[1] + 1 < frames[changes[-1] + 1]):
            return None
    return first, last


def _moves_shapes(clip: Clip) -> bool:
    return bool(changing([curve for curve in clip.curves if curve.channel not in TRANSFORM_CHANNELS], _STILL))


def _moved_nodes(asset: Asset, clip: Clip) -> frozenset[str]:
    """The names of the nodes that change in a clip, and of all above them, such as the armature of a bone."""
    moving = changing(clip.curves, _STILL)
    meshes = {curve.target for curve in moving if curve.channel == "shape"}
    nodes = [curve.target for curve in moving if curve.channel != "shape"]
    nodes += [index for index, node in enumerate(asset.nodes) if node.mesh in meshes]
    return frozenset(asset.nodes[node].name for node in with_ancestors(asset.parents.tolist(), nodes).tolist())
