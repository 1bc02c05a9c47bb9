"""Changes the rotation mode of an object or a bone, with all the keys that turn it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...checks.fault import during
from ...checks.flips import flip_code
from ...errors import EditError
from ...findings import Finding, subject
from ...motion.flips import Flip
from ...motion.rekey import Keys, certain_flips, ranked_orders, rekeyed
from ...motion.rotations import AXIS_ANGLE, channels_of, mode_text
from ...settings.dismissals import Dismissals
from ..animation.actions import curve_collection, new_curve
from ..animation.keys.tracks import ActionLayer, KeyedRotation, layers_of, target_of, unassigned_layers
from ..animation.keys.unplayed_keys import unplayed_rotation
from ..state.context import SceneContext
from ..state.restore import unkeyed_poses_restored
from ..state.storage import dismissals_of
from ..state.transforms import delta_rotation, own_rotation, rotation_property, rotation_property_of, xyzw
from .fix_blockers import FixBlockers, is_linked
from .keys import add_keys


def order_ranking(scene_context: SceneContext, obj: Any, bone: str | None) -> list[tuple[str, float]]:
    """Each Euler order with the nearest that any of the actions comes to its lock, the safest first."""
    motions = [keyed.track.motion() for keyed in _tracks(scene_context, obj, bone, FixBlockers())]
    if not motions:
        raise EditError(f"{subject(obj.name, bone)} has no rotation keys")
    return ranked_orders(motions)


def change_mode(scene_context: SceneContext, obj: Any, bone: str | None, mode: str, flip_angle: float) -> str:
    """Change the mode, and convert every action that fits. Objects that share those change too. Says what it did."""
    name, fix_blockers = subject(obj.name, bone), FixBlockers()
    if target_of(obj, bone).rotation_mode == mode:
        raise EditError(f"{name} is in that mode already")
    objects, tracks = _objects_sharing(scene_context, obj, bone, fix_blockers)
    # Keys that were waiting for this mode play again, and must not give way to a pose that was keyed since.
    tracks = [keyed for keyed in tracks if not _has_keys_waiting(keyed.layer, bone, mode)]
    resumed = {
        user
        for user in objects
        if any(_has_keys_waiting(layer, bone, mode) for layer in layers_of(user, scene_context.scene))
    }
    reasons = (*_reasons_against_objects(objects, bone, fix_blockers), *_reasons_against_keys(tracks, fix_blockers))
    if reasons:
        raise EditError(f"{name} cannot change its mode: {reasons[0]}")
    targets = [target_of(user, bone) for user in objects]
    rotations = [(xyzw(own_rotation(target)), xyzw(delta_rotation(target))) for target in targets]
    with unkeyed_poses_restored(scene_context):
        converted = _convert(scene_context, tracks, mode, flip_angle)
        for target in targets:
            target.rotation_mode = mode
    for target, (own, delta) in zip(targets, rotations, strict=True):
        path = rotation_property(target)
        if target.id_data not in resumed:
            setattr(target, path, channels_of(own[None], mode, np.array(getattr(target, path)))[0])
        if bone is None and mode != AXIS_ANGLE:
            setattr(target, f"delta_{path}", channels_of(delta[None], mode)[0])
    sharers = f" So do {len(objects) - 1} more that share its actions." if len(objects) > 1 else ""
    return f"{name} now turns by {mode_text(mode)}.{converted}{sharers}"


def switch_to_unplayed_keys(scene_context: SceneContext, obj: Any, bone: str | None, flip_angle: float) -> str:
    """Go back to the mode of the keys that do not play. Actions that were keyed since are converted to it."""
    mode = _unplayed(scene_context, obj, bone, FixBlockers())[0].track.mode
    return change_mode(scene_context, obj, bone, mode, flip_angle)


def convert_unplayed_keys(scene_context: SceneContext, obj: Any, bone: str | None, flip_angle: float) -> str:
    """Rewrite the keys that do not play for the mode in use. Says what it did."""
    name, mode, fix_blockers = subject(obj.name, bone), target_of(obj, bone).rotation_mode, FixBlockers()
    tracks = _unplayed(scene_context, obj, bone, fix_blockers)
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


def _layers(scene_context: SceneContext, obj: Any, fix_blockers: FixBlockers) -> list[ActionLayer]:
    scene, unassigned = scene_context.scene, fix_blockers.unassigned_actions.get(obj, ())
    return [*layers_of(obj, scene, whole_actions=True), *unassigned_layers(obj, scene, unassigned)]


def _tracks(scene_context: SceneContext, obj: Any, bone: str | None, fix_blockers: FixBlockers) -> list[KeyedRotation]:
    return [keyed for layer in _layers(scene_context, obj, fix_blockers) for keyed in layer.keyed(bone)]


def _unplayed(
    scene_context: SceneContext, obj: Any, bone: str | None, fix_blockers: FixBlockers
) -> list[KeyedRotation]:
    tracks = [unplayed_rotation(layer, bone) for layer in _layers(scene_context, obj, fix_blockers)]
    if not any(tracks):
        raise EditError(f"All the rotation keys of {subject(obj.name, bone)} play. Check again")
    return list(filter(None, tracks))


def _has_keys_waiting(layer: ActionLayer, bone: str | None, mode: str) -> bool:
    waiting = unplayed_rotation(layer, bone)
    return waiting is not None and waiting.name == rotation_property_of(mode)


def _objects_sharing(
    scene_context: SceneContext, obj: Any, bone: str | None, fix_blockers: FixBlockers
) -> tuple[list[Any], list[KeyedRotation]]:
    objects, tracks, met, asked = [obj], [], {obj}, set()
    for user in objects:
        for keyed in _tracks(scene_context, user, bone, fix_blockers):
            tracks.append(keyed)
            if keyed.fcurves not in asked:
                asked.add(keyed.fcurves)
                users = [other for other in fix_blockers.users_of(keyed) if other not in met]
                met.update(users)
                objects += users
    return objects, tracks


def _convert(scene_context: SceneContext, tracks: list[KeyedRotation], mode: str, flip_angle: float) -> str:
    """Replace the curves of these tracks with ones for `mode`. Returns sentences on what changed."""
    dismissals = dismissals_of(scene_context.scene)
    dismissed = {keyed.fcurves for keyed in tracks if _has_dismissed_flip(keyed, dismissals)}
    plans: list[tuple[KeyedRotation, list[Flip], Keys]] = []
    for keyed in {keyed.fcurves: keyed for keyed in tracks}.values():
        flips = [] if keyed.fcurves in dismissed else certain_flips(keyed.track, flip_angle)
        plans.append((keyed, flips, rekeyed(keyed.track, mode, flips)))
    if not plans:
        return ""
    added = sum(len(keys.times) - len(keyed.track.times) for keyed, _, keys in plans)
    said = f" {', '.join(keyed.layer.action.name for keyed, *_ in plans)}: converted, with {added} key(s) added."
    for keyed, flips, keys in plans:
        for flip in flips:
            frames = during(keyed.track.frames_of(flip.first, flip.last))
            said += f" The flip in {keyed.layer.action.name} {frames} now takes the short way."
        name = rotation_property_of(mode)
        if name != keyed.name and name in keyed.layer.fcurves[keyed.bone]:
            said += f" They replace the keys that {keyed.layer.action.name} had for that mode."
        _replace_curves(keyed, keys, name)
    return said


def _has_dismissed_flip(keyed: KeyedRotation, dismissals: Dismissals) -> bool:
    """Dismissing a flip is how an artist says that the turn is meant."""
    code = flip_code(keyed.track)
    return dismissals.cover(Finding(code, "warning", keyed.obj.name, keyed.bone, None, "", "", keyed.layer.action.name))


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
        unkeyed = [value for value, fcurve in zip(keyed.track.held, keyed.fcurves, strict=True) if fcurve is None]
        if held.setdefault(keyed.fcurves, unkeyed) != unkeyed:
            yield "the objects that share its action differ in a channel that has no keys"


def _only_repeats(fcurve: Any) -> bool:
    plain = (
        m.type == "CYCLES" and m.mode_before == m.mode_after == "REPEAT" and not (m.cycles_before or m.cycles_after)
        for m in fcurve.modifiers
    )
    return all(plain) and (fcurve.extrapolation == "CONSTANT" or bool(fcurve.modifiers))


def _replace_curves(keyed: KeyedRotation, keys: Keys, name: str) -> None:
    target, layer = target_of(keyed.obj, keyed.bone), keyed.layer
    old = next(filter(None, keyed.fcurves))
    group, repeats = (old.group.name if old.group else "", any(fcurve and fcurve.modifiers for fcurve in keyed.fcurves))
    curves, path = curve_collection(layer.action, layer.slot), target.path_from_id(name)
    for fcurve in [fcurve for fcurve in curves if fcurve.data_path in (keyed.path, path)]:
        curves.remove(fcurve)
    for index, values in enumerate(keys.values.T):
        fcurve = new_curve(layer.action, layer.slot, path, index, group)
        if repeats:
            fcurve.modifiers.new("CYCLES")
        add_keys(fcurve, keys._replace(values=values))
