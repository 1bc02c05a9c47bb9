"""The proof mutes flat curves only where Blender shows the same without them, and never in the artist's action."""

import bpy
import numpy as np
import pytest

from support.scenes import add_rig, key
from trueup.blender.data.actions import curves_of, slot_of
from trueup.blender.data.context import SceneContext
from trueup.blender.reference.clips import ShownClip
from trueup.blender.reference.flat_curves import FlatCurves
from trueup.verify.proof.expected import ExpectedClip

FRAMES = np.arange(1, 13, 0.5).tolist()


@pytest.fixture
def rig(scene):
    """Every bone is keyed away from its rest pose, and only the first moves."""
    rig = add_rig("Rig", {f"Bone {n}": ((n, 0, 0), (n, 0, 1), None) for n in range(14)})
    for bone in rig.pose.bones:
        key(bone, "location", {1: (0.1, 0.2, 0.3), 12: (0.1, 0.2, 0.3)})
        key(bone, "scale", {1: (2, 2, 2), 12: (2, 2, 2)})
    key(rig.pose.bones[0], "location", {12: (1, 1, 1)})
    return rig


def curve_of(rig, bone):
    return next(curve for curve in curves_of(rig.animation_data) if f'"Bone {bone}"].location' in curve.data_path)


def muted(rig):
    plays = {rig: (rig.animation_data.action, slot_of(rig.animation_data))}
    return FlatCurves(SceneContext.of()).muted([ShownClip(ExpectedClip("Clip", 1, 12, 1, frozenset()), plays)])


def poses(rig):
    found = []
    for frame in FRAMES:
        SceneContext.of().go_to(frame)
        found.append(np.array([bone.matrix for bone in rig.pose.bones]))
    return np.array(found)


def muted_in_copy(rig):
    copy = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return sum(curve.mute for curve in curves_of(copy.animation_data))


def test_only_flat_curves_are_muted_and_only_for_a_while(rig):
    bulging = curve_of(rig, 1).keyframe_points[0]
    bulging.handle_right_type, bulging.handle_right = "FREE", (4, 3)
    curve_of(rig, 2).modifiers.new("NOISE")
    curve_of(rig, 3).keyframe_points[0].interpolation = "ELASTIC"
    curve_of(rig, 4).mute = True
    wanted = poses(rig)
    rig.pose.bones[5].scale = 1, 1, 1
    with muted(rig) as has_muted:
        assert has_muted
        assert muted_in_copy(rig) == 14 * 6 - 3 - 3
        assert sum(curve.mute for curve in curves_of(rig.animation_data)) == 1
        assert np.array_equal(poses(rig), wanted)
    assert muted_in_copy(rig) == 1


def test_an_action_that_a_constraint_reads_stays_whole(rig):
    rig.pose.bones[1].constraints.new("ACTION").action = rig.animation_data.action
    with muted(rig) as has_muted:
        assert not has_muted


def test_of_two_curves_for_one_property_the_later_still_wins(rig):
    curve_of(rig, 1).data_path = curve_of(rig, 0).data_path
    wanted = poses(rig)
    with muted(rig):
        assert np.array_equal(poses(rig), wanted)


def test_a_flat_curve_still_overrules_a_script(rig):
    def shift(*_):
        rig.pose.bones[1].location.x = 5

    bpy.app.handlers.frame_change_pre.append(shift)
    try:
        wanted = poses(rig)
        with muted(rig) as has_muted:
            assert not has_muted
            assert np.array_equal(poses(rig), wanted)
    finally:
        bpy.app.handlers.frame_change_pre.remove(shift)
