"""Digests of all that decides what Blender shows while a clip plays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy

from ...files.value_digests import value_digest
from ..data.context import SceneContext
from . import Digests

Plays = Mapping[Any, Any]
"""For each data-block that takes part in a clip: the strip that it plays, or the action and its slot."""


def clip_digests(
    scene_context: SceneContext, objects: Iterable[Any], clips: Sequence[Plays | None], earlier: Digests
) -> list[bytes | None]:
    """A digest for each clip of these objects, or None where it cannot be known. `earlier` is that of the export.

    Call it while the scene's animation is taken off and no clip plays. The scene then holds just what every clip starts
    from. So it does not count which action is active, where the playhead is, or what the keys of the other clips are,
    unless that changes the pose which a clip does not key. Give None for a clip in which the timeline plays.
    """
    # An edit to a lone clip leaves nothing to reuse.
    if len(clips) < 2 or not any(clips) or has_foreign_frame_handlers():
        return [None] * len(clips)
    scene, digests = scene_context.scene, earlier.anew()
    scene_context.go_to(scene.frame_start)
    # Metaballs of one name melt together, although none refers to another.
    metaballs = [obj for obj in scene.objects if obj.type == "META"] if bpy.data.metaballs else []
    if (unposed := digests.of([*objects, *metaballs, *filter(None, [scene.animation_data])])) is None:
        return [None] * len(clips)
    base = value_digest(unposed, _scene_settings(scene_context))
    return [_digest_of(plays, base, digests) if plays else None for plays in clips]


def _digest_of(plays: Plays, base: bytes, digests: Digests) -> bytes | None:
    structs, uses = [], []
    for data_block, played in plays.items():
        if isinstance(played, tuple):
            action, slot = played
            structs.append(action)
            uses.append((data_block.id_type, data_block.name_full, action.name_full, slot and slot.identifier))
        else:
            structs.append(played)
            uses.append((data_block.id_type, data_block.name_full, played.name, _layout_around(played)))
    found = digests.of(structs)
    return found and value_digest(base, found, uses)


def _scene_settings(scene_context: SceneContext) -> object:
    scene, render = scene_context.scene, scene_context.scene.render
    timing = scene.frame_start, scene.frame_end, render.fps, render.fps_base, render.frame_map_old, render.frame_map_new
    simplified = render.use_simplify, render.simplify_subdivision, render.use_simplify_normals
    return scene.name_full, scene_context.view_layer.name, scene_context.unit_scale, timing, simplified


def _layout_around(strip: Any) -> list[object]:
    """Where the strips of its track lie. Even a muted one ends the time for which its neighbour holds its pose."""
    tracks = strip.id_data.animation_data.nla_tracks
    strips = next(track.strips for track in tracks if strip in track.strips.values())
    return [(other.frame_start, other.frame_end, other.extrapolation, other.type) for other in strips]


def has_foreign_frame_handlers() -> bool:
    """Whether a script runs on each frame. It could move anything."""
    package = __name__.rsplit(".", 3)[0]
    handlers = *bpy.app.handlers.frame_change_pre, *bpy.app.handlers.frame_change_post
    return any(not f"{getattr(handler, '__module__', '')}.".startswith(f"{package}.") for handler in handlers)
