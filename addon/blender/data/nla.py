"""Tells which NLA strips play on the timeline, whether the active action does, and which of them are blended.

A "user" of an action is a data-block's animation data, for the active action, or an NLA strip. The proof has a reader
of its own in `blender/reference`, so that it cannot share a mistake with this one.
"""

from collections.abc import Iterable
from typing import Any


def playing_users(animation: Any) -> list[Any]:
    """The animation data itself if its active action plays, and then `playing_strips`."""
    strips = playing_strips(animation)
    return [animation, *strips] if active_action_plays(animation) else strips


def playing_tracks(animation: Any) -> list[Any]:
    """The tracks that Blender evaluates, from the bottom up. A solo track plays alone, even if it is muted.

    Tweak mode may also switch off the tracks above the edited strip. Python cannot see whether it does, and exports
    leave tweak mode first, so those count as playing.
    """
    if not animation.use_nla:
        return []
    solo = [track for track in animation.nla_tracks if track.is_solo]
    return solo or [track for track in animation.nla_tracks if not track.mute]


def playing_strips(animation: Any) -> list[Any]:
    """The strips of the playing tracks that are not muted, with those inside meta strips."""
    return unmuted_strips(strip for track in playing_tracks(animation) for strip in track.strips)


def unmuted_strips(strips: Iterable[Any]) -> list[Any]:
    """Those that are not muted. Each meta strip is followed by the unmuted strips inside it."""
    return [found for strip in strips if not strip.mute for found in (strip, *unmuted_strips(strip.strips))]


def active_action_plays(animation: Any) -> bool:
    """Whether the active action plays on top of the strips. In tweak mode it is a strip's, and plays as that strip."""
    if not animation.use_nla:
        return True
    tracks = playing_tracks(animation)
    if animation.use_tweak_mode or any(track.is_solo for track in tracks):
        return False
    return animation.action_influence > 0 or not _has_strips(tracks)


def is_set_to_blend(user: Any) -> bool:
    """Whether a user's settings mix its values with what lies below it, instead of replacing that."""
    if not _is_strip(user):
        return user.action_blend_type != "REPLACE" or user.action_influence < 1
    if user.blend_type != "REPLACE" or user.blend_in or user.blend_out:
        return True
    if not user.use_animated_influence:
        return False
    return user.influence < 1 or len(user.fcurves.find("influence").keyframe_points) > 1


def blends(user: Any) -> bool:
    """Whether a user plays blended. Blender ignores the active action's settings unless a playing track has strips."""
    return is_set_to_blend(user) and (_is_strip(user) or _has_strips(playing_tracks(user)))


def mixes_layers(animation: Any) -> bool:
    """Whether the NLA blends or retimes what plays, so that the curves of single actions do not tell the result."""
    if any(strip.type != "CLIP" or strip.use_animated_time or blends(strip) for strip in playing_strips(animation)):
        return True
    # Even at no influence, the active action resets the channels that only it keys.
    is_soloed = any(track.is_solo for track in playing_tracks(animation))
    return animation.action is not None and not is_soloed and blends(animation)


def has_transitions(tracks: Iterable[Any]) -> bool:
    return any(strip.type == "TRANSITION" for track in tracks for strip in track.strips)


def _is_strip(user: Any) -> bool:
    return hasattr(user, "blend_in")


def _has_strips(tracks: Iterable[Any]) -> bool:
    return any(track.strips for track in tracks)
