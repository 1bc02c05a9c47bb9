"""With no options, an old file stays where the new one would break the project or is not as Blender shows it."""

import bpy
import pytest

from support.commands import report, trueup
from support.scenes import add, add_mesh, add_rig, add_skin, key, save
from support.unity_projects import write_prefab
from trueup import api
from trueup.unity_project.file_ids import AVATAR_ID, PREFAB_ID, hashed_id
from trueup.unity_project.model_meta import ModelMeta


@pytest.fixture
def model(scene, tmp_path):
    """Where a model goes in a Unity project."""
    (tmp_path / "ProjectSettings").mkdir()
    return tmp_path / "Assets" / "model.fbx"


def use(model, *file_ids):
    write_prefab(model.with_name("User.prefab"), *file_ids, guid=ModelMeta.beside(model).guid)


def contents(model):
    return {path.name: path.read_bytes() for path in model.parent.iterdir()}


def breaks(result):
    return [finding.severity for finding in result.findings if finding.code == "breaks-references"]


@pytest.fixture
def knob(model):
    """A part of an exported model, since renamed."""
    knob = add_mesh("Knob", parent=add_mesh("Door"))
    api.export(model)
    knob.name = "Handle"
    return knob


def test_a_break_that_a_prefab_would_feel_keeps_the_old_files(model, knob):
    use(model, hashed_id("Mesh", "Knob"))
    before = contents(model)
    held = api.export(model)
    assert (held.outputs, held.proofs, held.kept, contents(model)) == ([], [], [str(model)], before)
    assert "--no-keep-safe" in held.findings[0].fix
    overwritten = api.export(model, keep_safe=False)
    assert (overwritten.outputs, overwritten.kept, breaks(overwritten)) == ([str(model)], [], ["warning"])


def test_a_break_that_nothing_uses_is_a_note_unless_keep_safe_is_given(model, knob):
    use(model, PREFAB_ID, hashed_id("Mesh", "Door"))
    assert api.export(model, keep_safe=True).kept == [str(model)]
    result = api.export(model)
    assert (result.outputs, breaks(result)) == ([str(model)], ["note"])


def test_a_prefab_that_cannot_be_searched_may_be_a_user(model, knob):
    model.with_name("Binary.prefab").write_bytes(b"\0\1")
    assert api.export(model).kept == [str(model)]


def test_a_clip_that_was_made_in_unity_uses_the_paths_that_it_moves(model, knob):
    use(model, PREFAB_ID)
    model.with_name("Open.anim").write_text("%YAML 1.1\nAnimationClip:\n  m_EulerCurves:\n  - curve:\n    path: Knob\n")
    assert "Assets/Open.anim" in api.export(model).findings[0].message


def test_the_avatar_uses_every_bone(model):
    add_skin("Body", rig := add_rig("Rig"))
    api.export(model)
    use(model, AVATAR_ID)
    rig.data.bones["Arm"].name = "Limb"
    assert api.export(model).kept == [str(model)]


@pytest.mark.parametrize("is_edited_in_unity", [False, True])
def test_a_clip_entry_uses_its_take_once_it_holds_work_from_unity(model, is_edited_in_unity):
    add_skin("Body", rig := add_rig("Rig"))
    key(rig.pose.bones["Arm"], "location", {1: (0, 0, 0), 5: (0, 0, 1), 9: (0, 0, 0)})
    (action := rig.animation_data.action).name = "Walk"
    api.export(model)
    meta = model.with_suffix(".fbx.meta")
    assert "takeName: Walk" in meta.read_text()
    if is_edited_in_unity:
        meta.write_text(meta.read_text().replace("loopBlend: 0", "loopBlend: 1"))
    action.name = "Stroll"
    result = api.export(model)
    assert (bool(result.kept), breaks(result)) == (is_edited_in_unity, ["warning" if is_edited_in_unity else "note"])


def test_only_the_part_that_breaks_stays(model):
    knob, crate = add_mesh("Knob", parent=add_mesh("Door")), add_mesh("Crate")
    api.export(model, split="object")
    use(model.with_stem("model_Door"), hashed_id("Mesh", "Knob"))
    knob.name, crate.data.vertices[0].co.x = "Handle", -0.1
    result = api.export(model, split="object")
    assert (result.outputs, result.kept) == (
        [str(model.with_stem("model_Crate"))],
        [str(model.with_stem("model_Door"))],
    )


def test_the_command_exits_with_1_whatever_counts_as_a_failure(model, knob, tmp_path):
    use(model, hashed_id("Mesh", "Knob"))
    call = "export", save(tmp_path / "model.blend"), "--out-dir", model.parent
    status, files = report(*call, "--fail-on", "error")
    assert (status, files["model.blend"]["kept"]) == (1, [str(model)])
    assert "1 written" in trueup(*call, "--no-keep-safe").stdout


@pytest.mark.parametrize(("importer", "is_left_to_unity"), [(1041, True), (1020, False)])
def test_a_default_preset_for_models_gets_to_make_the_first_meta(model, tmp_path, importer, is_left_to_unity):
    presets = f"  - first:\n      m_NativeTypeID: {importer}\n    second:\n    - m_Preset: {{fileID: 26559, type: 2}}\n"
    (tmp_path / "ProjectSettings" / "PresetManager.asset").write_text(f"PresetManager:\n  m_DefaultPresets:\n{presets}")
    add_mesh("Door")
    api.export(model)
    assert model.with_suffix(".fbx.meta").exists() != is_left_to_unity


def add_waves(obj):
    """A deformation over time, which no FBX can hold."""
    obj.modifiers.new("Wave", "WAVE")


@pytest.fixture
def flag(scene, model):
    """Exported while it was still, and waving since."""
    scene.frame_end = 6
    key(add("Mast"), "location", {1: (0, 0, 0), 6: (0, 0, 1)})
    flag = add_mesh("Flag")
    api.export(model)
    add_waves(flag)
    return flag


def test_a_file_that_is_off_replaces_nothing_until_that_is_accepted_once(model, flag):
    before = contents(model)
    held = api.export(model)
    assert (held.kept, contents(model), held.findings[0].code) == ([str(model)], before, "export-mismatch")
    api.export(model, keep_safe=False)
    flag.location.x = 2
    again = api.export(model)
    assert (again.outputs, again.proofs[0].matches) == ([str(model)], False)
    add_waves(add_mesh("Sail"))
    assert api.export(model).kept == [str(model)]


def test_dismissing_an_unavoidable_mismatch_accepts_it(addon, model, flag):
    bpy.ops.trueup.export_fbx(filepath=str(model))
    bpy.ops.trueup.dismiss(index=0)
    result = api.export(model)
    assert (result.outputs, result.findings, result.proofs[0].matches) == ([str(model)], [], False)


def test_a_new_file_is_written_though_it_is_off(model, flag):
    assert api.export(model.with_stem("other")).outputs == [str(model.with_stem("other"))]
