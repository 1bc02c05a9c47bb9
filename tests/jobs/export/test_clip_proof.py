"""What the proof spares Blender while it plays a clip changes nothing that it finds."""

import bpy
import numpy as np
import pytest

from support.exports import problems
from support.fbx_edits import spoil_before_proof
from support.scenes import add, add_rig, add_skin, key, state
from trueup import api


@pytest.fixture
def body(scene):
    """Every bone is keyed, and only the first moves. Subdivision makes the proof read the skin on every frame."""
    scene.frame_end = 12
    rig = add_rig("Rig", {f"Bone {n}": ((n, 0, 0), (n, 0, 1), None) for n in range(14)})
    for bone in rig.pose.bones:
        key(bone, "location", {1: (0.1, 0.2, 0.3), 12: (0.1, 0.2, 0.3)})
        key(bone, "scale", {1: (2, 2, 2), 12: (2, 2, 2)})
    key(rig.pose.bones[0], "location", {12: (1, 1, 1)})
    skin = add_skin("Body", rig)
    skin.modifiers.new("Subdivision", "SUBSURF")
    return skin


def export_noting(path, note):
    """Export, and return the result with what `note` gave on each half frame."""
    notes = []

    def watch(scene, *_):
        if scene.frame_subframe == 0.5:
            notes.append(note())

    bpy.app.handlers.frame_change_post.append(watch)
    try:
        return api.export(path), notes
    finally:
        bpy.app.handlers.frame_change_post.remove(watch)


@pytest.mark.parametrize("has_child", [False, True])
def test_between_frames_a_mesh_is_deformed_only_if_a_node_follows_it(body, tmp_path, has_child):
    if has_child:
        add("Badge", parent=body, parent_type="VERTEX")
    before = state()
    result, shown = export_noting(tmp_path / "model.fbx", lambda: body.modifiers[1].show_viewport)
    assert shown[-11:] == [has_child] * 11
    assert state() == before
    assert all(modifier.show_viewport for modifier in body.modifiers)
    assert result.proofs[0].matches


def test_a_wrong_key_of_a_bone_that_holds_still_is_caught(body, tmp_path, monkeypatch):
    def spoil(root):
        record = root.all(b"KeyValueFloat")[-9]
        record.values = [np.array(record.values[0]) + np.float32([0, 0.01])]

    spoil_before_proof(monkeypatch, spoil)
    assert any("Bone 13" in message and "frame 12" in message for message in problems(api.export(tmp_path / "a.fbx")))
