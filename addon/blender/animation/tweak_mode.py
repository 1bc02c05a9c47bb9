"""Leaves NLA tweak mode for a while. In it, Blender hides the tracks above a strip and refuses another action."""

from contextlib import ExitStack
from typing import Any

from ..data.actions import all_curves, animated_blocks, strips_of
from ..data.context import SceneContext
from ..state.restore import pose_restored, restore_values_later, set_temporarily


def leave_tweak_mode(scene_context: SceneContext, undo: ExitStack) -> None:
    """Take everything out of tweak mode until `undo` closes, and then go back to the strips that were being edited."""
    tweaked = [block.animation_data for block in animated_blocks() if block.animation_data.use_tweak_mode]
    if tweaked:
        undo.callback(scene_context.view_layer.update)
        # The active action, which tweak mode has put aside, is about to play again.
        for animation in (own for own in tweaked if own.action_tweak_storage):
            restore_values_later(undo, animation.id_data, all_curves(animation.action_tweak_storage))
        undo.enter_context(pose_restored(scene_context))
    for animation in tweaked:
        undo.callback(_enter, animation, animation.action)
        with ExitStack() as lengths:
            # Leaving would otherwise fit each strip to the keys that the artist has added so far.
            for strip in strips_of(animation):
                set_temporarily(lengths, strip, "use_sync_length", False)
            animation.use_tweak_mode = False


def _enter(animation: Any, action: Any) -> None:
    """Blender edits the active or selected strip of the active track, which the artist may have changed since."""
    tracks = animation.nla_tracks
    places = [(track, strip) for track in tracks for strip in track.strips if strip.action == action]
    with ExitStack() as selection:
        if places:
            track, edited = max(places, key=lambda place: (place[0].active, place[1].active, place[1].select))
            set_temporarily(selection, tracks, "active", track)
            for strip in track.strips:
                set_temporarily(selection, strip, "select", strip == edited)
        animation.use_tweak_mode = True
