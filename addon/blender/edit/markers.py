"""Moves the timeline's markers into an action, whose clip then has them as events."""

from typing import Any

from ...errors import EditError
from ...findings import names_text
from ..animation.clips import timeline
from ..animation.clips.markers import layers_in, why_no_event
from ..animation.keys.tracks import ActionLayer
from ..data.context import SceneContext
from .fix_blockers import is_linked

_MOST_NAMES = 4


def move_markers_into_action(scene_context: SceneContext) -> str:
    """Make pose markers of the named markers that lie within the playing action. Returns a message for the artist."""
    scene, layer = scene_context.scene, _playing_layer(scene_context)
    action, moved = layer.action, []
    if is_linked(action) or is_linked(scene):
        raise EditError(f"{(action if is_linked(action) else scene).name} is linked from another file")
    first, last = action.frame_range
    for marker in list(scene.timeline_markers):
        frame = round((marker.frame - layer.offset) / layer.stretch)
        if why_no_event(marker) is None and first <= frame <= last:
            if not any((other.name, other.frame) == (marker.name, frame) for other in action.pose_markers):
                action.pose_markers.new(marker.name).frame = frame
            moved.append(marker.name)
            scene.timeline_markers.remove(marker)
    if not moved:
        raise EditError(f"No marker lies within {action.name}. Assign the action that the markers are for")
    action.update_tag()
    names = names_text(list(dict.fromkeys(moved)), _MOST_NAMES)
    return f"Moved {names} into {action.name}. The Action Editor shows that with Marker > Show Pose Markers."


def _playing_layer(scene_context: SceneContext) -> ActionLayer:
    """The active action of the active object, or else the only active action in the scene."""
    objects = scene_context.view_layer.objects

    def active_actions(among: list[Any]) -> dict[Any, ActionLayer]:
        layers = layers_in(timeline(scene_context), among, scene_context.scene)
        return {layer.action: layer for layer in layers if not layer.is_strip}

    playing = active_actions([objects.active] if objects.active else []) or active_actions(list(objects))
    if len(playing) != 1:
        raise EditError("Select the object that the markers are for, and assign their action to it")
    return next(iter(playing.values()))
