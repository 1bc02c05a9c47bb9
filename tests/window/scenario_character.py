"""A Rigify character: check it, preview an arm swing, fix it and export its deform bones."""

import bpy

from support.projects import character
from trueup.preview.drawing import METHOD_COLOURS
from trueup.ui.checking.rows import last_check
from trueup.ui.export.panel import last_export


def play(window):
    scene, manager = bpy.context.scene, bpy.context.window_manager
    with window.context():
        character()
        scene.trueup.deform_only, scene.trueup.clips = True, "actions"
        bpy.ops.trueup.check()
        findings = last_check(bpy.context).findings
        manager.trueup_findings.index = [finding.code for finding in findings].index("quaternion-flip")
    assert bpy.context.view_layer.objects.active.data.bones.active.name == "upper_arm_fk.R"
    window.look_at((0.1, 0, 1.4), 2.2, tilt=80, turn=-20)
    manager.trueup_overlays.between, manager.trueup_overlays.show_paths = "KEYS", True
    yield from window.open_only("Transform in Unity", "Findings", "Slerp Preview")
    yield from window.picture("character", (METHOD_COLOURS["blender"], METHOD_COLOURS["slerp"]))
    with window.context():
        bpy.ops.trueup.fix(index=manager.trueup_findings.index)
        bpy.ops.trueup.export_fbx(filepath=str(window.pictures.parent / "character.fbx"))
    assert not {"quaternion-flip", "export-mismatch"} & {found.code for found in last_export(bpy.context).findings}
    yield from window.open_only("Findings", "Export")
    yield from window.picture("character_exported")
