"""How soon a live warning names a flip that one key plants in a character, and the longest slice of that work.

Work is timed by the processor time of the process, so other programs on the machine do not count. The waits of the
timer are added as it asks for them.
"""

import math
import sys
import time

import bpy
from mathutils import Matrix, Vector

import trueup
from trueup.blender.animation.dependencies.influence import ik_chain, target_ref
from trueup.blender.animation.keys.tracks import split_path, target_of
from trueup.blender.data.actions import assign, curves_of, fitting_actions
from trueup.blender.data.transforms import rotation_property
from trueup.ui.checking import watcher
from trueup.ui.checking.rows import last_check

from .measure import Figure
from .scenes import empty_scene, key_steps, rigify_human

_AIMS = ("The aim", 1.0), ("The aim", 0.03)


def run(files=()):
    trueup.register()
    try:
        for name, load in [(file.name, lambda file=file: _open(file)) for file in files] or [("Rigify", _rigify)]:
            load()
            if (measured := _measure()) is None:
                print(f"{name}: no flip could be planted, or no live warning named it", file=sys.stderr)
                continue
            delay, longest = measured
            yield Figure(f"Live warning of a flip in {name}, delay", delay, *_AIMS[0])
            yield Figure(f"Live warning of a flip in {name}, longest slice", longest, *_AIMS[1])
    finally:
        trueup.unregister()


def _open(file):
    if file.suffix.lower() == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(file), use_scripts=False)
    else:
        empty_scene()
        bpy.ops.import_scene.fbx(filepath=str(file))


def _rigify():
    rig = rigify_human()
    bpy.context.scene.frame_end = 100
    rig.pose.bones["thigh_parent.L"]["pole_vector"] = True
    key_steps(rig, (1, 20, 40, 60, 80, 100))


def _measure():
    """The seconds from the key to the warning, and those of the longest slice until all is checked."""
    scene = bpy.context.scene
    rig = max((obj for obj in scene.objects if obj.pose), key=lambda obj: len(obj.pose.bones), default=None)
    if rig is None or not _has_action(rig):
        return None
    rig.hide_set(False)
    rig.select_set(True)
    scene.frame_set(round(sum(rig.animation_data.action.frame_range) / 2))
    watcher.recheck(bpy.context, math.inf)
    before = set(_warnings())
    _pull_pole_through(rig) or _turn_bone_over(rig)
    bpy.context.view_layer.update()
    clock, delay, longest, is_done = watcher.SETTLE, None, 0.0, False
    while not is_done:
        start = time.process_time()
        is_done = watcher.recheck(bpy.context, watcher.SLICE, time.process_time)
        spent = time.process_time() - start
        clock, longest = clock + spent + watcher.PAUSE, max(longest, spent)
        if delay is None and (new := [finding for finding in _warnings() if finding not in before]):
            delay = clock
            print(new[0].message)
    return delay and (delay, longest)


def _has_action(rig):
    """A rig that plays nothing, or only a pose, is given the longest action that fits it."""

    def length(action):
        return action.frame_range[1] - action.frame_range[0]

    animation = rig.animation_data_create()
    if (not curves_of(animation) or length(animation.action) < 5) and (fitting := fitting_actions([rig], True)[rig]):
        assign(animation, *max(fitting, key=lambda use: length(use[0])))
    return bool(curves_of(animation))


def _warnings():
    checked = last_check(bpy.context)
    return [finding for finding in checked.findings if finding.code.endswith(("jump", "flip"))] if checked else []


def _pull_pole_through(rig):
    """Key the pole target of an IK chain as far behind the chain as it was in front. False if there is none."""
    for bone in rig.pose.bones:
        for solver in (each for each in bone.constraints if each.type == "IK" and each.enabled and each.influence):
            if (pole := target_ref(solver, "pole_")) and pole[0] == rig and pole[1]:
                control, root = target_of(*pole), ik_chain(bone, solver)[-1].head
                line = (bone.tail - root).normalized()
                side = (control.head - root) - line * (control.head - root).dot(line)
                frame = bpy.context.scene.frame_current
                for other in (frame - 6, frame + 6):
                    control.keyframe_insert("location", frame=other)
                control.matrix = Matrix.Translation(-2 * side) @ control.matrix
                return control.keyframe_insert("location")
    return False


def _turn_bone_over(rig):
    """Key the keyed bone with the most below it, other than the root, almost half a turn around."""
    keyed = {split_path(curve.data_path)[0] for curve in curves_of(rig.animation_data)}
    bones = [bone for bone in rig.pose.bones if bone.name in keyed]
    bone = max(bones, key=lambda bone: (bone.parent is not None, len(bone.children_recursive)))
    bone.matrix_basis @= Matrix.Rotation(math.radians(170), 4, Vector((0, 1, 0)))
    return bone.keyframe_insert(rotation_property(bone))
