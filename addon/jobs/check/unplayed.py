"""Finds rotation keys that do not play, because they were made for another rotation mode."""

from collections.abc import Iterator

from ... import rules
from ...blender.animation.keys.tracks import KeyedRotation, NodeRef, target_of, unplayed_rotation
from ...blender.data.context import source_of
from ...blender.data.transforms import rotation_property_of
from ...checks.fault import Fault
from ...findings import Finding, names_text
from ...motion.rotations import AXIS_ANGLE, QUATERNION, mode_text
from .context import CheckContext, Focus

_KEY_KINDS = {QUATERNION: "quaternion", AXIS_ANGLE: "axis-angle"}


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    """One finding for an object or a bone, which names all the actions."""
    for node_ref in focus.node_refs:
        tracks = (unplayed_rotation(layer, node_ref[1]) for layer in focus.played_layers(node_ref[0]))
        lost = [keyed for keyed in tracks if keyed and not _is_for_another(context, keyed)]
        if not lost or _is_turned_otherwise(context, node_ref):
            continue
        actions = list(dict.fromkeys(keyed.layer.action.name for keyed in lost))
        mode = lost[0].track.mode
        # A single action is named at the start of the message.
        clip, where = (actions[0], "") if len(actions) == 1 else (None, f" in {names_text(actions, 5)}")
        predicate = (
            f"has {_KEY_KINDS.get(mode, 'Euler')} keys{where} that do not play, "
            f"since it now turns by {mode_text(target_of(*node_ref).rotation_mode)}"
        )
        yield Fault(rules.UNPLAYED_KEYS.filled(mode=mode_text(mode)), predicate).finding(source_of(*node_ref), clip)


def _is_for_another(context: CheckContext, keyed: KeyedRotation) -> bool:
    """Whether an action that nothing plays also fits a rig that has the right mode for it."""
    users = () if keyed.layer.is_assigned else context.fix_blockers.users_of(keyed)
    return any(rotation_property_of(target_of(obj, keyed.bone).rotation_mode) == keyed.name for obj in users)


def _is_turned_otherwise(context: CheckContext, node_ref: NodeRef) -> bool:
    """Whether a driver or a constraint sets the rotation, so that no keys would show anyway."""
    name = rotation_property_of(target_of(*node_ref).rotation_mode)
    drivers = context.influences.drivers(node_ref[0]).get(node_ref[1], ())
    return any(driven == name for driven, _ in drivers) or context.influences.is_overruled(node_ref, name)
