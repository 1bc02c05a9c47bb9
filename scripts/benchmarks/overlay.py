"""The Python that the slerp preview runs for a redraw, before it hands its kept meshes to the GPU."""

import bpy

import trueup
from trueup.blender.state.select import select_bone
from trueup.ui.overlays.drawings import drawings

from .measure import Figure, best_of
from .scenes import crates, skinned_rig


def run():
    made = crates(10)
    for crate in made:
        for frame in (1, 30):
            crate.rotation_euler.z += 2
            crate.keyframe_insert("rotation_euler", frame=frame)
        crate.select_set(True)
    yield _redraw_figure("10 props")

    skinned_rig(60, 100, 50_000)
    rig = bpy.context.view_layer.objects.active = bpy.context.view_layer.objects.active.parent
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        select_bone(bone, bone.name == "Bone 0")
    rig.data.bones.active = rig.data.bones["Bone 0"]
    yield _redraw_figure("a limb of a 100,000-triangle skin")


def _redraw_figure(subject):
    trueup.register()
    bpy.context.window_manager.trueup_overlays.show_paths = True
    bpy.context.view_layer.update()
    meshes = set()

    def redraw():
        """Geometry and text each ask for the drawings."""
        for drawing in (*drawings(bpy.context), *drawings(bpy.context)):
            meshes.update(solid.mesh for solid in (*drawing.ghosts, *drawing.markers))

    first = best_of(1, redraw)
    built = len(meshes)
    again = best_of(50, redraw)
    trueup.unregister()
    what = f"Ghosts of {subject}, redrawn ({len(meshes) - built} of {built} meshes rebuilt)"
    return Figure(what, again, "Their first draw", first)
