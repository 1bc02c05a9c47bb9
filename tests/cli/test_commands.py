import re
import subprocess
import sys
from xml.etree import ElementTree

import bpy
import pytest

from support.commands import codes, contents, new_door, report, save_door, trueup
from support.findings import warned
from support.judges import read_with_ufbx
from support.scenes import add_mesh, key, save
from trueup.version import VERSION


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "COMMAND"),
        ("check", "name the files or folders"),
        ("check .", "holds no .blend file"),
        ("check a.blend --colour", "no option --colour"),
        ("check a.blend --jobs 0", "must be above 0"),
        ("check a.blend --forward -Z", "forward must be one of"),
        ("inspect a.blend --frame nan", "frame must be"),
        ("inspect a.blend --scale-factor -1", "above 0"),
        ("diff a.fbx", "required: NEW"),
        ("fix a.blend", "--out-dir --in-place is required"),
        ("export a.blend --out-dir x --route gltf", "route is clean, fbx or blend"),
        ("check a.blend --output a.blend", "would overwrite"),
        ("check a.blend --output .", "cannot be written"),
        ("check a.blend --blender nowhere", "not a program"),
    ],
)
def test_a_wrong_call(tmp_path, arguments, cause):
    done = trueup(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_help_has_examples_and_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "trueup", "export", "--help"], capture_output=True)
    assert b"trueup export art/ --out-dir" in done.stdout
    assert not re.search(rb"\b(numpy|bpy)\b", done.stderr)


def test_inspect_follows_its_flags(tmp_path):
    key(new_door(), "location", {1: (1, 2, 3), 11: (2, 2, 3)})
    add_mesh("Broken", scale=(float("nan"), 0, 1))
    path = save(tmp_path / "door.blend")
    bpy.data.objects.remove(bpy.data.objects["Broken"])
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "stock.FBX"))
    status, files = report("inspect", tmp_path, "--forward", "+Y", "--frame", 11, "--scale-factor", 2)
    broken, door = files["door.blend"]["nodes"]
    assert (status, door["local_position"], broken["certain"]) == (0, [4, 6, 4], False)
    assert files["stock.FBX"]["nodes"][0]["local_scale"] == pytest.approx([100] * 3)
    text = trueup("inspect", path, "--route", "FBX", "--forward", "-Y").stdout
    assert re.search(r"Door +\(-1, 3, -2\) +\(-90, 0, 0\) +\(100, 100, 100\)", text)
    assert re.search(r"Broken .* \? unknown", text)


def test_the_exit_status_follows_fail_on_and_the_teams_file(tmp_path):
    save_door(tmp_path / "door.blend", flips=True)
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "broken.blend").touch()
    (tmp_path / "trueup.toml").write_text('exclude = ["old/"]')
    assert trueup("check", tmp_path).returncode == 1
    assert trueup("check", tmp_path, "--fail-on", "error").returncode == 0
    (tmp_path / "trueup.toml").write_text('exclude = ["old/"]\n[severity]\neuler-flip = "note"')
    assert trueup("check", tmp_path).returncode == 0


def test_fix_writes_drop_in_replacements(tmp_path):
    art, fixed = tmp_path / "art", tmp_path / "art" / "fixed"
    save_door(art / "fine.blend")
    for name, compress in (("plain", False), ("packed", True)):
        new_door(flips=True)
        image = bpy.data.images.new("Rust", 1, 1)
        image.source, image.filepath, image.use_fake_user = "FILE", "//textures/rust.png", True
        bpy.data.workspaces[0].name = "Our Layout"
        save(art / "props" / f"{name}.blend", compress=compress, relative_remap=False)
    before = contents(art)
    for _ in range(2):
        status, files = report("fix", art, "--out-dir", fixed)
        assert (status, [len(file["changes"]) for file in files.values()]) == (0, [0, 1, 1])
    after = contents(fixed)
    assert after.keys() == before.keys()
    assert before.items() < contents(art).items()
    assert after["fine.blend"] == before["fine.blend"]
    for name in ("props/plain.blend", "props/packed.blend"):
        assert after[name][:4] == before[name][:4]
        bpy.ops.wm.open_mainfile(filepath=str(fixed / name))
        assert (warned(), bpy.data.images["Rust"].filepath.replace("\\", "/")) == ([], "//textures/rust.png")
        assert "Our Layout" in bpy.data.workspaces


def test_an_older_file_is_upgraded_only_on_request(tmp_path):
    path = save_door(tmp_path / "old.blend", flips=True)
    data = path.read_bytes()
    path.write_bytes(older := re.sub(rb"^(BLENDER.*?v0?)\d{3}", rb"\g<1>401", data[:20]) + data[20:])
    status, files = report("fix", path, "--out-dir", tmp_path / "out")
    assert (status, codes(files["old.blend"])) == (1, ["newer-blender"])
    status, files = report("fix", path, "--in-place")
    assert (status, path.read_bytes()) == (2, older)
    assert "--upgrade" in files["old.blend"]["error"]
    assert report("fix", path, "--in-place", "--upgrade")[0] == 0
    assert sorted(contents(tmp_path)) == ["old.blend", "out/old.blend"]
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert warned() == []


def test_two_inputs_never_write_the_same_output(tmp_path):
    paths = [save_door(tmp_path / name) for name in ("a/door.blend", "b/DOOR.blend")]
    status, files = report("export", *paths, "--out-dir", tmp_path / "out")
    assert (status, list(contents(tmp_path / "out"))) == (2, ["door.fbx"])
    assert "already writes" in files["DOOR.blend"]["error"]
    assert "is an input" in report("fix", paths[0], "--out-dir", tmp_path / "a")[1]["door.blend"]["error"]


def test_split_files_of_two_inputs_never_collide(tmp_path):
    for stem, name in (("a", "b_c"), ("a_b", "c")):
        new_door().name = name
        save(tmp_path / f"{stem}.blend")
    status, files = report("export", tmp_path, "--out-dir", tmp_path, "--split", "object", "--to-origin")
    nodes = [read_with_ufbx(output)["nodes"] for file in files.values() for output in file["outputs"]]
    assert (status, [list(found) for found in nodes]) == (0, [["b_c"], ["c"]])
    assert nodes[0]["b_c"]["translation"] == [0, 0, 0]


def test_a_csv_file_has_the_mark_by_which_excel_knows_utf_8(tmp_path):
    piped = trueup("check", "±90°.blend", "--format", "csv", cwd=tmp_path).stdout
    trueup("check", "±90°.blend", "--format", "csv", "--output", "report.csv", cwd=tmp_path)
    assert piped.startswith("file,")
    assert (tmp_path / "report.csv").read_text(encoding="utf-8") == f"\ufeff{piped}"


def test_reports_state_times_versions_and_settings(tmp_path):
    save_door(tmp_path / "door.blend")
    (tmp_path / "trueup.toml").write_text("lock_angle = 7")
    case = ElementTree.fromstring(trueup("check", tmp_path, "--format", "junit").stdout.encode()).find("*/testcase")
    assert 0 < float(case.get("time")) < 200
    page = trueup("check", tmp_path, "--format", "html", "--deform-only").stdout
    for stated in ("--deform-only", "lock_angle = 7", bpy.app.version_string, f"True Up {VERSION}"):
        assert stated in page


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace a file that is open")
def test_a_split_with_one_file_held_open_reports_what_was_written(tmp_path):
    new_door()
    add_mesh("Frame")
    path, held = save(tmp_path / "kit.blend"), tmp_path / "kit_Door.fbx"
    with held.open("wb"):
        status, files = report("export", path, "--out-dir", tmp_path, "--split", "object")
    assert (status, files["kit.blend"]["outputs"]) == (2, [str(tmp_path / "kit_Frame.fbx")])
    assert "kit_Door.fbx cannot be written" in files["kit.blend"]["error"]
    assert sorted(contents(tmp_path)) == ["kit.blend", "kit_Door.fbx", "kit_Frame.fbx"]
