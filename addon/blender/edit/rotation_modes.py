"""Changes the rotation mode of an object or a bone, with all the keys that turn it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ... import rules
from ...checks.fault import during
from ...errors import EditError
from ...findings import subject
from ...motion.direct_way import widest_detour
from ...motion.flips import Flip, find_flips
from ...motion.keyframes import Keyframes
from ...motion.rekey import ranked_orders, rekeyed
from ...motion.rotations import AXIS_ANGLE, QUATERNION, channels_of, is_euler, mode_text
from ...settings.dismissals import Dismissals
from ...unity import batch
from ...unity.batch.arrays import Floats
from ...unity.batch.euler import EULER_ORDERS
from ..animation.keys.curves import plays, write_keyframes
from ..animation.keys.tracks import ActionLayer, KeyedRotation, layers_of, target_of, unplayed_rotation
from ..data.actions import curve_collection, curves_of, new_curve
from ..data.context import SceneContext
from ..data.transforms import channel_rotation, delta_rotation, rotation_property, rotation_property_of, xyzw
from ..state.restore import unkeyed_poses_restored
from ..state.storage import dismissals_of
from .fix_blockers import FixBlockers, is_linked

# The artist is told of a detour from the direct way that is at least this many degrees.
_NOTABLE_DETOUR = 10.0


def order_ranking(scene_context: SceneContext, obj: Any, bone: str | None) -> list[tuple[str, float]]:
    """Each Euler order with the least degrees from gimbal lock that any action would have in it, the safest first."""
    tracks = [keyed.track for keyed in _tracks(scene_context.scene, obj, bone, FixBlockers())]
    if not tracks:
        raise EditError(f"{subject(obj.name, bone)} has no rotation keys")
    return ranked_orders(tracks)


def order_detours(
    scene_context: SceneContext, obj: Any, bone: str | None, action: str | None, flip_angle: float
) -> dict[str, float]:
    """For each other Euler order, the degrees by which it would stray from the direct way between keys.

    They are measured in the action named `action`, or else in the first.
    """
    tracks = [keyed for keyed in _tracks(scene_context.scene, obj, bone, FixBlockers()) if keyed.has_keyframes]
    keyed = max(tracks, key=lambda keyed: keyed.layer.action.name == action, default=None)
    if keyed is None:
        return {}
    keyframes, flips = keyed.keyframes(), judged_flips(keyed, dismissals_of(scene_context.scene), flip_angle)
    orders = (order for order in EULER_ORDERS if order != keyed.track.mode)
    return {order: widest_detour(rekeyed(keyed.track, keyframes, order, flips), order)[0] for order in orders}


def mode_blocker(scene_context: SceneContext, obj: Any, bone: str | None, mode: str) -> str | None:
    """Why the rotation mode cannot be changed to `mode`, or None if it can."""
    return _plan_change(scene_context, obj, bone, mode)[2]


def judged_flips(keyed: KeyedRotation, dismissals: Dismissals, flip_angle: float) -> list[Flip]:
    """The flips among all keys of a rotation, played or not. Those that the artist has dismissed count as meant."""
    rule = rules.QUATERNION_FLIP if keyed.track.mode == QUATERNION else rules.EULER_FLIP
    finding = rule.finding("", keyed.obj.name, keyed.bone, clip=keyed.layer.action.name)
    flips = find_flips(replace(keyed.track, span=(keyed.track.times[0], keyed.track.times[-1])), flip_angle)
    return [flip._replace(doubt="may be meant") for flip in flips] if dismissals.cover(finding) else flips


def change_mode(scene_context: SceneContext, obj: Any, bone: str | None, mode: str, flip_angle: float) -> str:
    """Change the rotation mode, and convert every action that fits. Returns a message for the artist.

    Other objects that share those actions change their mode too.
    """
    name, scene = subject(obj.name, bone), scene_context.scene
    if target_of(obj, bone).rotation_mode == mode:
        raise EditError(f"{name} is in that mode already")
    objects, tracks, reason = _plan_change(scene_context, obj, bone, mode)
    if reason:
        raise EditError(f"{name} cannot change its mode: {reason}")
    layers = (layer for user in objects for layer in layers_of(user, scene))
    resumed = {layer.obj for layer in layers if _has_keys_waiting(layer, bone, mode)}
    targets = [target_of(user, bone) for user in objects]
    rotations = [(xyzw(channel_rotation(target)), xyzw(delta_rotation(target))) for target in targets]
    with unkeyed_poses_restored(scene_context):
        scene_context.go_to(scene_context.frame)
        as_keyed = [xyzw(channel_rotation(target)) for target in targets]
        converted = _convert(scene_context, tracks, mode, flip_angle)
        for target, (rotation, _) in zip(targets, rotations, strict=True):
            target.rotation_mode = mode
            if target.id_data not in resumed:
                _set_rotation(target, rotation)
    for target, (rotation, delta), keyed_pose in zip(targets, rotations, as_keyed, strict=True):
        path = rotation_property(target)
        # The new keys show at once, unless the artist has a pose that is not keyed yet.
        if target.id_data not in resumed and batch.angle_between(rotation, keyed_pose) > 0:
            _set_rotation(target, rotation)
        if bone is None and mode != AXIS_ANGLE:
            setattr(target, f"delta_{path}", channels_of(delta[None], mode)[0])
    sharers = f" So do {len(objects) - 1} more that share its actions." if len(objects) > 1 else ""
    return f"{name} now turns by {mode_text(mode)}.{converted}{sharers}"


def switch_to_unplayed_keys(scene_context: SceneContext, obj: Any, bone: str | None, flip_angle: float) -> str:
    """Go back to the mode of the keys that do not play. Actions that were keyed since are converted to it."""
    mode = _unplayed(scene_context.scene, obj, bone, FixBlockers())[0].track.mode
    return change_mode(scene_context, obj, bone, mode, flip_angle)


def convert_unplayed_keys(scene_context: SceneContext, obj: Any, bone: str | None, flip_angle: float) -> str:
    """Convert keys that are for another rotation mode to the mode in use. Returns a message for the artist."""
    name, mode, fix_blockers = subject(obj.name, bone), target_of(obj, bone).rotation_mode, FixBlockers()
    tracks = _unplayed(scene_context.scene, obj, bone, fix_blockers)
    reasons = [
        f"{user.name} shares the action {keyed.layer.action.name}, but has another rotation mode"
        for keyed in tracks
        for user in fix_blockers.users_of(keyed)
        if target_of(user, bone).rotation_mode != mode
    ]
    if reasons := reasons or list(_reasons_against_keys(tracks, fix_blockers)):
        raise EditError(f"The keys of {name} cannot be converted: {reasons[0]}")
    with unkeyed_poses_restored(scene_context):
        converted = _convert(scene_context, tracks, mode, flip_angle)
    return f"{name} now plays its keys as {mode_text(mode)}.{converted}"


def _set_rotation(target: Any, rotation: Floats) -> None:
    path = rotation_property(target)
    setattr(target, path, channels_of(rotation[None], target.rotation_mode, np.array(getattr(target, path)))[0])


def _tracks(scene: Any, obj: Any, bone: str | None, fix_blockers: FixBlockers) -> list[KeyedRotation]:
    return [keyed for layer in fix_blockers.all_layers(obj, scene) for keyed in layer.keyed(bone)]


def _unplayed(scene: Any, obj: Any, bone: str | None, fix_blockers: FixBlockers) -> list[KeyedRotation]:
    tracks = [unplayed_rotation(layer, bone) for layer in fix_blockers.all_layers(obj, scene)]
    if not any(tracks):
        raise EditError(f"All the rotation keys of {subject(obj.name, bone)} play. Check again")
    return list(filter(None, tracks))


def _has_keys_waiting(layer: ActionLayer, bone: str | None, mode: str) -> bool:
    """Whether a layer has keys for `mode` that do not play now, and would once that mode is in use."""
    waiting = unplayed_rotation(layer, bone)
    return waiting is not None and waiting.name == rotation_property_of(mode)


def _plan_change(
    scene_context: SceneContext, obj: Any, bone: str | None, mode: str
) -> tuple[list[Any], list[KeyedRotation], str | None]:
    """The object and those that share its actions, the tracks to convert to `mode`, and the first reason against it."""
    fix_blockers = FixBlockers()
    objects, tracks, met, asked = [obj], [], {obj}, set()
    for user in objects:
        for keyed in _tracks(scene_context.scene, user, bone, fix_blockers):
            tracks.append(keyed)
            if keyed.fcurves not in asked:
                asked.add(keyed.fcurves)
                users = [other for other in fix_blockers.users_of(keyed) if other not in met]
                met.update(users)
                objects += users
    # Keys that were waiting for this mode play again, and must not give way to a pose that was keyed since.
    tracks = [keyed for keyed in tracks if not _has_keys_waiting(keyed.layer, bone, mode)]
    reasons = chain(_reasons_against_objects(objects, bone, fix_blockers), _reasons_against_keys(tracks, fix_blockers))
    return objects, tracks, next(reasons, None)


def _convert(scene_context: SceneContext, tracks: list[KeyedRotation], mode: str, flip_angle: float) -> str:
    """Replace the curves of these rotations with curves for `mode`. Returns sentences that say what changed."""
    dismissals = dismissals_of(scene_context.scene)
    judged = [(keyed, judged_flips(keyed, dismissals, flip_angle)) for keyed in tracks]
    # The objects that share curves each have their own dismissals. The one that keeps the most flips decides.
    by_curves = {keyed.fcurves: (keyed, flips) for keyed, flips in judged}
    by_curves |= {keyed.fcurves: (keyed, flips) for keyed, flips in judged if all(flip.doubt for flip in flips)}
    plans = [
        (keyed, flips, rekeyed(keyed.track, keyed.keyframes(), mode, flips)) for keyed, flips in by_curves.values()
    ]
    if not plans:
        return ""
    added = sum(len(keys[0].points) - len(keyed.track.times) for keyed, _, keys in plans)
    gained = f"with {added} Generated key(s) added to hold its motion" if added else "with no key added"
    message = f" {', '.join(keyed.layer.action.name for keyed, *_ in plans)}: converted, {gained}."
    for keyed, flips, keys in plans:
        for flip in (flip for flip in flips if not flip.doubt):
            frames = during(keyed.track.frames_of(flip.first, flip.last))
            message += f" The flip in {keyed.layer.action.name} {frames} now takes the short way."
        name = rotation_property_of(mode)
        path = target_of(keyed.obj, keyed.bone).path_from_id(name)
        if name != keyed.name and any(fcurve.data_path == path for fcurve in curves_of(keyed.layer.user)):
            message += f" They replace the keys that {keyed.layer.action.name} had for that mode."
        _replace_curves(keyed, keys, name)
    return message + (_detour_text([(keyed, keys) for keyed, _, keys in plans], mode) if is_euler(mode) else "")


def _detour_text(plans: list[tuple[KeyedRotation, list[Keyframes]]], order: str) -> str:
    """A sentence on where the new Euler angles stray furthest from the direct way, if that is far enough to notice."""
    detours = ((*widest_detour(keys, order), keyed) for keyed, keys in plans)
    degrees, span, keyed = max(detours, key=lambda detour: detour[0])
    if degrees < _NOTABLE_DETOUR:
        return ""
    where = f"in {keyed.layer.action.name} {during(keyed.track.frames_of(*span))}"
    return f" It strays up to {degrees:.0f}° from the direct way {where}, which a quaternion would take."


def _reasons_against_objects(objects: list[Any], bone: str | None, fix_blockers: FixBlockers) -> Iterator[str]:
    first = target_of(objects[0], bone)
    for obj in objects:
        target = target_of(obj, bone)
        if is_linked(obj):
            yield f"{obj.name} is linked from another file"
        if target.rotation_mode != first.rotation_mode:
            yield f"{obj.name} shares its action, but has another rotation mode"
        if reason := fix_blockers.is_read_by_a_driver(obj, bone):
            yield reason
        drivers = obj.animation_data.drivers if obj.animation_data else ()
        if any(fcurve.data_path == target.path_from_id(rotation_property(target)) for fcurve in drivers):
            yield "a driver sets its rotation"


def _reasons_against_keys(tracks: list[KeyedRotation], fix_blockers: FixBlockers) -> Iterator[str]:
    held: dict[tuple[Any, ...], list[float]] = {}
    for keyed in tracks:
        if reason := fix_blockers.to_new_values(keyed):
            yield reason
        if keyed.name.startswith("delta_"):
            yield "its delta rotation is keyed"
        if any(not _only_repeats(fcurve) for fcurve in keyed.fcurves if fcurve):
            yield "its curves have modifiers, or go on past their last key"
        elif not _repeat_together(keyed):
            yield "its curves repeat, but not all over the same frames"
        curves = curve_collection(keyed.layer.action, keyed.layer.slot)
        channels = (curves.find(keyed.path, index=index) for index in range(len(keyed.fcurves)))
        if any(fcurve and not plays(fcurve) and not fcurve.is_empty for fcurve in channels):
            yield "one of its rotation curves is muted"
        if "rotation_mode" in keyed.layer.fcurves[keyed.bone]:
            yield f"the action {keyed.layer.action.name} keys its rotation mode"
        if not np.isfinite(keyed.track.values).all():
            yield "one of its keys is NaN or infinite"
        unkeyed = [value for value, fcurve in zip(keyed.track.held, keyed.fcurves, strict=True) if fcurve is None]
        if held.setdefault(keyed.fcurves, unkeyed) != unkeyed:
            yield "the objects that share its action differ in a channel that has no keys"


def _only_repeats(fcurve: Any) -> bool:
    """Whether a curve holds its end values or repeats unchanged, which the channels of another mode can do too."""
    plain = (
        modifier.type == "CYCLES"
        and modifier.mode_before == modifier.mode_after == "REPEAT"
        and not (modifier.cycles_before or modifier.cycles_after or modifier.use_restricted_range or modifier.mute)
        for modifier in fcurve.modifiers
    )
    return all(plain) and (fcurve.extrapolation == "CONSTANT" or bool(fcurve.modifiers))


def _repeat_together(keyed: KeyedRotation) -> bool:
    """Whether none of the channels that move repeats, or all do from the track's first key to its last."""
    curves, ends = list(filter(None, keyed.track.curves)), keyed.track.times[[0, -1]]
    moving = [curve for curve in curves if not replace(curve, modified=False).is_flat]
    repeat = any(curve.modified for curve in curves)
    return not repeat or all(curve.modified and curve.has_keys_at(ends).all() for curve in moving)


def _replace_curves(keyed: KeyedRotation, planned: list[Keyframes], name: str) -> None:
    """The new curves are made before the old ones go, since Blender removes a group that is left empty."""
    layer, path = keyed.layer, target_of(keyed.obj, keyed.bone).path_from_id(name)
    curves, old = curve_collection(layer.action, layer.slot), next(filter(None, keyed.fcurves))
    for index, keyframes in enumerate(planned):
        fcurve = curves.find(path, index=index)
        if fcurve and fcurve not in keyed.fcurves:
            curves.remove(fcurve)
        if not curves.find(path, index=index):
            fcurve = new_curve(layer.action, layer.slot, path, index, old.group.name if old.group else "")
            fcurve.color_mode = "AUTO_RGB" if len(planned) == 3 else "AUTO_YRGB"
        if keyframes.is_cyclic and not fcurve.modifiers:
            fcurve.modifiers.new("CYCLES")
        write_keyframes(fcurve, keyframes)
    for fcurve in [fcurve for fcurve in curves if fcurve.data_path == keyed.path != path]:
        curves.remove(fcurve)
