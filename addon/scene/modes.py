"""Changes the rotation mode of an object or a bone, with all the keys that turn it."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ..errors import EditError
from ..findings import subject
from ..motion.rekey import Keys, ranked_orders, rekeyed
from ..motion.rotations import QUATERNION, channels_of
from .actions import all_curves, curve_collection, new_curve
from .channels import delta_rotation, own_rotation, rotation_property, xyzw
from .keep import unkeyed_poses_kept
from .key_edits import add_keys
from .obstacles import Obstacles, is_linked
from .stage import Stage
from .tracks import Keyed, layers_of, target_of


def order_ranking(stage: Stage, owner: Any, bone: str | None) -> list[tuple[str, float]]:
    """Over all the actions that it plays."""
    motions = [keyed.track.motion() for keyed in _tracks(stage, owner, bone)]
    if not motions:
        raise EditError(f"{subject(owner.name, bone)} has no rotation keys")
    return ranked_orders(motions)


def change_mode(stage: Stage, owner: Any, bone: str | None, mode: str, flip_angle: float) -> str:
    """To an Euler order or to quaternion. Objects that share its actions change with it. Says what it did."""
    name, obstacles = subject(owner.name, bone), Obstacles()
    if target_of(owner, bone).rotation_mode == mode:
        raise EditError(f"{name} is in that mode already")
    owners, tracks = _sharers(stage, owner, bone, obstacles)
    if reason := next(_reasons_against(owners, bone, tracks, obstacles), None):
        raise EditError(f"{name} cannot change its mode: {reason}")
    once = {keyed.fcurves: keyed for keyed in tracks}.values()
    plans = [(keyed, rekeyed(keyed.track, mode, flip_angle)) for keyed in once]
    added = sum(len(keys.times) - len(keyed.track.times) for keyed, keys in plans)
    targets = [target_of(sharer, bone) for sharer in owners]
    rotations = [(xyzw(own_rotation(target)), xyzw(delta_rotation(target))) for target in targets]
    with unkeyed_poses_kept(stage):
        for keyed, keys in plans:
            _replace_curves(keyed, keys, "rotation_quaternion" if mode == QUATERNION else "rotation_euler")
        for target in targets:
            target.rotation_mode = mode
    for target, (own, delta) in zip(targets, rotations, strict=True):
        path = rotation_property(target)
        setattr(target, path, channels_of(own[None], mode, np.array(getattr(target, path)))[0])
        if bone is None:
            setattr(target, f"delta_{path}", channels_of(delta[None], mode)[0])
    sentence = f"{name} now turns by {'a quaternion' if mode == QUATERNION else mode + ' Euler angles'}"
    sentence += f", in {len(plans)} action(s), with {added} key(s) added"
    return f"{sentence}. So do {len(owners) - 1} more that share them." if len(owners) > 1 else f"{sentence}."


def _tracks(stage: Stage, owner: Any, bone: str | None) -> list[Keyed]:
    return [keyed for layer in layers_of(owner, stage.scene, whole_actions=True) for keyed in layer.keyed(bone)]


def _sharers(stage: Stage, owner: Any, bone: str | None, obstacles: Obstacles) -> tuple[list[Any], list[Keyed]]:
    owners, tracks, met, asked = [owner], [], {owner}, set()
    for sharer in owners:
        for keyed in _tracks(stage, sharer, bone):
            tracks.append(keyed)
            if keyed.fcurves not in asked:
                asked.add(keyed.fcurves)
                users = [user for user in obstacles.users_of(keyed) if user not in met]
                met.update(users)
                owners += users
    return owners, tracks


def _reasons_against(owners: list[Any], bone: str | None, tracks: list[Keyed], obstacles: Obstacles) -> Iterator[str]:
    first = target_of(owners[0], bone)
    for owner in owners:
        target = target_of(owner, bone)
        if is_linked(owner):
            yield f"{owner.name} is linked from another file"
        if target.rotation_mode != first.rotation_mode:
            yield f"{owner.name} shares its action, but has another rotation mode"
        if reason := obstacles.is_read_by_a_driver(owner, bone):
            yield reason
        drivers = owner.animation_data.drivers if owner.animation_data else ()
        if any(fcurve.data_path == target.path_from_id(rotation_property(target)) for fcurve in drivers):
            yield "a driver sets its rotation"
    held: dict[tuple[Any, ...], list[float]] = {}
    for keyed in tracks:
        if reason := obstacles.to_new_values(keyed):
            yield reason
        if keyed.name.startswith("delta_"):
            yield "its delta rotation is keyed"
        if any(not _only_repeats(fcurve) for fcurve in keyed.fcurves if fcurve):
            yield "its curves have modifiers, or go on past their last key"
        unkeyed = [value for value, fcurve in zip(keyed.track.held, keyed.fcurves, strict=True) if fcurve is None]
        if held.setdefault(keyed.fcurves, unkeyed) != unkeyed:
            yield "the objects that share its action differ in a channel that has no keys"
    path = first.path_from_id(rotation_property(first))
    for action in bpy.data.actions if bone else ():
        if (
            action.use_fake_user
            and obstacles.is_unassigned(action)
            and any(c.data_path == path for c in all_curves(action))
        ):
            yield f"the unassigned action {action.name} keys it too; stash that in the NLA, so that it changes as well"


def _only_repeats(fcurve: Any) -> bool:
    plain = (
        m.type == "CYCLES" and m.mode_before == m.mode_after == "REPEAT" and not (m.cycles_before or m.cycles_after)
        for m in fcurve.modifiers
    )
    return all(plain) and (fcurve.extrapolation == "CONSTANT" or bool(fcurve.modifiers))


def _replace_curves(keyed: Keyed, keys: Keys, name: str) -> None:
    target, layer = target_of(keyed.owner, keyed.bone), keyed.layer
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
