"""Lets the timeline play a clip or a stashed action for a look, and brings the artist's animation back afterward.

What must come back is recorded in a custom property of each data-block. The record then survives undo and recovery
after a crash, and it keeps a user on the artist's action, so that Blender cannot drop that.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy

from ...errors import EditError
from ..data.actions import animated_data_blocks, curve_collection, fitting_actions, played_curves, slot_of, strips_of
from ..data.context import SceneContext
from ..data.nla import playing_users
from ..state.restore import pose_restored
from ..state.unkeyed import off_their_curves
from .animation_state import PLAYBACK_SETTINGS, AnimationState
from .clips import Take, TakeSources
from .keys.tracks import ActionLayer
from .player import TakePlayer

_KEY, _SCENE_KEY = "_trueup_viewing", "_trueup_viewed_clip"
_POSE_POSITION = "data.pose_position"


class ViewedAction(NamedTuple):
    name: str
    replaced_name: str | None
    """The name of the action that was active before."""
    offset: float
    stretch: float

    def frame_of(self, frame: float) -> float:
        """Convert a scene frame of the action's NLA strip to the frame that shows the same pose while it is viewed."""
        return (frame - self.offset) / self.stretch


def viewed_action(obj: bpy.types.Object) -> ViewedAction | None:
    """The action that is being viewed, if the object plays it or is kept still for it."""
    if (record := obj.get(_KEY)) is None or record.get("plays_on"):
        return None
    replaced = record.get("own")
    return ViewedAction(record["name"], replaced and replaced.name, record["offset"], record["stretch"])


def viewing_objects() -> list[bpy.types.Object]:
    return [obj for obj in bpy.data.objects if obj.library is None and viewed_action(obj)]


def viewed_clip_name(scene: Any) -> str | None:
    record = scene.get(_SCENE_KEY)
    return record["name"] if record else None


def is_silent(obj: bpy.types.Object, name: str) -> bool:
    """Whether an action of this name exists but does not play, so that it must be viewed to be seen."""
    if name not in bpy.data.actions or _plays(obj, name):
        return False
    return _strip_of(obj, name) is not None or not any(_plays(other, name) for other in bpy.data.objects)


def view_action(scene_context: SceneContext, obj: bpy.types.Object, name: str, whole_action: bool) -> None:
    """Play an action alone: on `obj`, or on the object that it was made for."""
    holder, action, slot, strip = _holder_of(obj, name)
    scene, offset, stretch = scene_context.scene, 0.0, 1.0
    if strip:
        layer = ActionLayer(holder, strip, scene, whole_action)
        # Time Stretching applies to the action that plays alone as well.
        offset, stretch = layer.offset, layer.stretch * scene.render.frame_map_old / scene.render.frame_map_new
    view_take(scene_context, TakeSources(scene, [holder]).action_on(holder, action, slot), [holder], offset, stretch)


def view_take(
    scene_context: SceneContext, take: Take, objects: Sequence[Any], offset: float = 0.0, stretch: float = 1.0
) -> None:
    """Have the timeline play a take as an export of `objects` records it, with the preview range on its frames."""
    _refuse_what_cannot_be_swapped(take)
    scene_context.view_layer.update()
    paths, frame = _changeable_paths(scene_context, take), scene_context.frame
    before = {data_block: AnimationState.of(data_block, paths[data_block]) for data_block in paths}
    with pose_restored(scene_context) as undo:
        TakePlayer(scene_context, undo, [take], objects).show(take, take.first)
        during = {data_block: AnimationState.of(data_block, paths[data_block]) for data_block in paths}
    name = take.action.name if take.action else take.name
    for data_block, original in before.items():
        record: dict[str, Any] = {"name": name, "offset": offset, "stretch": stretch}
        viewed = during[data_block]
        if data_block not in take.data_blocks and viewed.plays_as(original):
            # Scrubbing would discard the values that are not keyed yet.
            kept = {*dict(off_their_curves(data_block, frame) if data_block.animation_data else ()), _POSE_POSITION}
            original, viewed = (_with_values_at(state, kept) for state in (original, viewed))
            record["plays_on"] = True
        switched = {key: is_on for key, is_on in original.nla.items() if viewed.nla.get(key) != is_on}
        original = original._replace(nla=switched)
        if "plays_on" not in record or original.values:
            _write_record(data_block, record, original, viewed.action, frame)
            if "plays_on" not in record:
                viewed.put_playback(data_block)
            viewed.put_values(data_block)
    _show_range(scene_context, take, frame)


def stop_viewing(scene_context: SceneContext) -> None:
    """Bring back the actions, the frame and the pose. If the artist has assigned another action since, that stays."""
    restored, frame = {}, None
    for data_block, record in _records():
        original, frame = _original_state(record), json.loads(record["before"])["frame"]
        action = data_block.animation_data and data_block.animation_data.action
        plays_on, is_replaced = record.get("plays_on"), action != record.get("viewed")
        del data_block[_KEY]
        if not is_replaced:
            restored[data_block] = original
        if not plays_on:
            playback = original
            if is_replaced:
                picked = AnimationState.of(data_block, ())
                settings = {name: value for name, value in original.settings.items() if name in PLAYBACK_SETTINGS}
                playback = original._replace(action=picked.action, slot=picked.slot, settings=settings)
            playback.put_playback(data_block)
        if original.action and not original.action.users:
            original.action.use_fake_user = True
    scenes = [scene for scene in bpy.data.scenes if scene.get(_SCENE_KEY) is not None]
    for scene in scenes:
        _restore_range(scene)
    if frame is not None and not scenes:
        scene_context.go_to(frame)
    for data_block, original in restored.items():
        original.put_values(data_block)
    if frame is not None:
        scene_context.view_layer.update()


def is_viewing(scene: Any) -> bool:
    return _SCENE_KEY in scene or bool(viewing_objects())


@contextmanager
def viewing_suspended() -> Iterator[None]:
    """Let the artist's animation play for a while in place of the viewed clip. Use it within `pose_restored`."""
    original = {data_block: _original_state(record) for data_block, record in _records() if not record.get("plays_on")}
    viewed = {data_block: AnimationState.of(data_block, state.values) for data_block, state in original.items()}
    try:
        _put_states(original)
        yield
    finally:
        _put_states(viewed)


def _put_states(states: dict[Any, AnimationState]) -> None:
    for data_block, state in states.items():
        state.put_playback(data_block)
        state.put_values(data_block)


def _refuse_what_cannot_be_swapped(take: Take) -> None:
    for data_block in animated_data_blocks():
        if data_block.animation_data.use_tweak_mode:
            raise EditError(f"{take.name} cannot be shown while {data_block.name} is in NLA tweak mode")
    if linked := next((data_block for data_block in take.data_blocks if data_block.library), None):
        raise EditError(f"{take.name} cannot be shown, since {linked.name} is linked from another file")


def _changeable_paths(scene_context: SceneContext, take: Take) -> dict[Any, set[str]]:
    """For each data-block, the data paths that a change of action or of frame can overwrite."""
    rigs = [obj for obj in scene_context.scene.objects if obj.pose and obj.data.pose_position == "REST"]
    candidates = dict.fromkeys([*take.data_blocks, *animated_data_blocks(), *rigs])
    data_blocks = [data_block for data_block in candidates if data_block.library is None]
    paths = {}
    for data_block, uses in fitting_actions(data_blocks, with_orphans=True).items():
        uses += [(take.action, take.slots[data_block])] if data_block in take.slots else []
        curves = [curve for use in uses for curve in curve_collection(*use) or ()]
        curves += played_curves(data_block) if data_block.animation_data else []
        paths[data_block] = {curve.data_path for curve in curves} | ({_POSE_POSITION} if data_block in rigs else set())
    return paths


def _with_values_at(state: AnimationState, paths: set[str]) -> AnimationState:
    return state._replace(values={path: value for path, value in state.values.items() if path in paths})


def _write_record(
    data_block: Any, record: dict[str, Any], original: AnimationState, viewed_action: Any, frame: float
) -> None:
    before = original._asdict() | {"frame": frame}
    actions = {"own": before.pop("action"), "viewed": viewed_action}
    record = record | {key: action for key, action in actions.items() if action}
    data_block[_KEY] = record | {"before": json.dumps(before)}


def _original_state(record: Any) -> AnimationState:
    before = json.loads(record["before"])
    del before["frame"]
    return AnimationState(record.get("own"), **before)


def _records() -> list[tuple[Any, Any]]:
    data_blocks = dict.fromkeys([*bpy.data.objects, *bpy.data.shape_keys, *animated_data_blocks()])
    local = (data_block for data_block in data_blocks if data_block.library is None)
    return [(data_block, data_block[_KEY]) for data_block in local if _KEY in data_block]


def _show_range(scene_context: SceneContext, take: Take, frame: float) -> None:
    scene = scene_context.scene
    preview_range = scene.frame_preview_start, scene.frame_preview_end
    scene[_SCENE_KEY] = {"name": take.name, "frame": frame, "range": preview_range, "used": scene.use_preview_range}
    set_preview_range(scene, take.first, take.last)
    scene_context.go_to(take.first)


def _restore_range(scene: Any) -> None:
    record = scene[_SCENE_KEY].to_dict()
    del scene[_SCENE_KEY]
    set_preview_range(scene, *record["range"], is_used=bool(record["used"]))
    SceneContext(scene, None).go_to(record["frame"])


def set_preview_range(scene: Any, first: int, last: int, *, is_used: bool = True) -> None:
    """Set a scene's preview range without evaluating it.

    After a plain assignment a window evaluates the frame again, which discards an unkeyed pose. `foreach_set` does not.
    """
    scenes: Any = bpy.data.scenes
    ranges = [(each.frame_preview_start, each.frame_preview_end, each.use_preview_range) for each in scenes]
    ranges[list(scenes).index(scene)] = first, last, is_used
    starts, ends, used = zip(*ranges, strict=True)
    scenes.foreach_set("use_preview_range", [True] * len(scenes))
    # Blender keeps the start before the end, so the start is set again once the end has made room.
    for name, values in (("start", starts), ("end", ends), ("start", starts)):
        scenes.foreach_set(f"frame_preview_{name}", values)
    scenes.foreach_set("use_preview_range", used)


def _plays(obj: Any, name: str) -> bool:
    users = playing_users(obj.animation_data) if obj.animation_data else ()
    return any(user.action and user.action.name == name for user in users)


def _strip_of(obj: Any, name: str) -> Any:
    strips = strips_of(obj.animation_data) if obj.animation_data else ()
    return next((strip for strip in strips if strip.action.name == name), None)


def _holder_of(obj: Any, name: str) -> tuple[Any, Any, Any, Any]:
    """The object that the action is for, the action, its slot, and its strip if it has one."""
    candidates = [obj, *bpy.data.objects]
    for holder in candidates:
        if strip := _strip_of(holder, name):
            return holder, strip.action, slot_of(strip), strip
    for holder, actions in fitting_actions(candidates, with_orphans=True).items():
        for action, slot in actions:
            if action.name == name:
                return holder, action, slot, None
    raise EditError(f"{name} no longer fits {obj.name}. Check again")
