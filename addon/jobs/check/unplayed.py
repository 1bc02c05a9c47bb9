"""`unplayed-keys`: rotation keys that were made for another rotation mode."""

from collections.abc import Iterator

from ...blender.animation.keys.tracks import KeyedRotation, NodeRef, target_of, unplayed_rotation
from ...blender.data.transforms import rotation_property_of
from ...checks.fault import Fault
from ...findings import names_text
from ...motion.rotations import AXIS_ANGLE, QUATERNION, mode_text
from .context import CheckContext
from .keys import Detection

_KEY_KINDS = {QUATERNION: "quaternion", AXIS_ANGLE: "axis-angle"}


def unplayed_findings(context: CheckContext) -> Iterator[Detection]:
    """One finding for an object or a bone, which names all the actions."""
    for node_ref in context.rotation_sources:
        tracks = (unplayed_rotation(layer, node_ref[1]) for layer in context.all_layers(node_ref[0]))
        lost = [keyed for keyed in tracks if keyed and not _is_for_another(context, keyed)]
        if not lost or _is_turned_otherwise(context, node_ref):
            continue
        actions = list(dict.fromkeys(keyed.layer.action.name for keyed in lost))
        mode = lost[0].track.mode
        predicate = (
            f"has {_KEY_KINDS.get(mode, 'Euler')} keys{f' in {names_text(actions, 5)}' * (len(actions) > 1)} "
            f"that do not play, since it now turns by {mode_text(target_of(*node_ref).rotation_mode)}"
        )
        advice = f"Switch back to {mode_text(mode)}, or convert the keys."
        fault = Fault("unplayed-keys", "warning", None, predicate, advice, "unplayed")
        yield Detection.plain(node_ref, fault, actions[0] if len(actions) == 1 else None)


def _is_for_another(context: CheckContext, keyed: KeyedRotation) -> bool:
    """Whether an action that nothing plays also fits a rig that has the right mode for it."""
    users = () if keyed.layer.is_assigned else context.fix_blockers.users_of(keyed)
    return any(rotation_property_of(target_of(obj, keyed.bone).rotation_mode) == keyed.name for obj in users)


def _is_turned_otherwise(context: CheckContext, node_ref: NodeRef) -> bool:
    name = rotation_property_of(target_of(*node_ref).rotation_mode)
    drivers = context.influences.drivers(node_ref[0]).get(node_ref[1], ())
    return any(driven == name for driven, _ in drivers) or context.influences.is_overruled(node_ref, name)
