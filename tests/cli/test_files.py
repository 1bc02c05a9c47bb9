"""Files as people have them. Each fails alone, or not at all."""

import gzip
import os
import re
import struct
import sys
from pathlib import Path

import bpy
import pytest

from support.commands import codes, contents, new_door, report, save_door, trueup
from support.scenes import add_rig, drive, pose_mode, save, select

GOOD = ["LOUD.BLEND", "zstd.blend", "gzip.blend", "a [b] (c) 'ドア' $d.blend", "edit.blend", "pose.blend", "deep.blend"]
BAD = {
    "empty.blend": "empty",
    "cut.blend": "truncated",
    "cut_zstd.blend": "truncated",
    "pointer.blend": "LFS",
    "newer.blend": "newer Blender",
    "text.blend": "not a .blend",
    "conflict.blend": "merge conflict",
}


@pytest.fixture(scope="module")
def art(tmp_path_factory):
    folder = tmp_path_factory.mktemp("art [1]")
    plain = save_door(folder / "x" / "y" / "deep.blend").read_bytes()
    compressed = save_door(folder / "zstd.blend", compress=True).read_bytes()
    (folder / ".git").mkdir()
    for name, data in {
        "LOUD.BLEND": plain,
        "gzip.blend": gzip.compress(plain),
        GOOD[3]: plain,
        "backup.blend1": b"",
        ".git/hidden.blend": b"",
        "empty.blend": b"",
        "cut.blend": plain[: len(plain) // 2],
        "cut_zstd.blend": compressed[: len(compressed) // 2],
        "pointer.blend": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
        "newer.blend": re.sub(rb"^(BLENDER.*?v0?)\d{3}", rb"\g<1>909", plain[:20]) + plain[20:],
        "text.blend": b"hello",
        "conflict.blend": plain,
        "conflict.blend.meta": b"<<<<<<< HEAD\n",
        "in_assets.blend": plain,
        "in_assets.blend.meta": b"\xef\xbb\xbfModelImporter:\r\n  meshes:\r\n    globalScale: 2\r\n",
    }.items():
        (folder / name).write_bytes(data)

    select(new_door())
    bpy.ops.object.mode_set(mode="EDIT")
    save(folder / "edit.blend")
    new_door()
    pose_mode(add_rig("Rig").pose.bones["Arm"])
    save(folder / "pose.blend")

    library = save_door(folder / "library.blend")
    new_door().name = "Own"
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Door"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    save(folder / "linked.blend")
    library.unlink()

    drive(new_door(), "location", 0, "[7][0]")
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(folder.with_suffix('.ran'))!r}, 'w').close(); print('chatter')")
    script.use_module = True
    save(folder / "scripted.blend")
    return folder


@pytest.mark.parametrize("command", ["inspect", "check", "fix", "export"])
def test_every_kind_of_file(art, tmp_path, command):
    before, writes = contents(art), command in ("fix", "export")
    status, files = report(command, art, *(["--out-dir", tmp_path] * writes))
    assert status == 2
    assert files.keys() == {*GOOD, *BAD, "in_assets.blend", "linked.blend", "scripted.blend"}
    for name in GOOD:
        assert (files[name]["error"], codes(files[name])) == (None, []), name
        assert files[name]["nodes"][0]["position"] == [-1, 3, -2]
        assert [Path(output).is_file() for output in files[name]["outputs"]] == [True] * writes
    for name, cause in BAD.items():
        # An export follows the .meta beside its output.
        assert (command, name) == ("export", "conflict.blend") or cause in files[name]["error"], name
    assert codes(files["linked.blend"]) == ["missing-library"]
    assert codes(files["scripted.blend"]) == ["driver-blocked"]
    assert files["in_assets.blend"]["route"] == ("clean" if command == "export" else "blend")
    assert not art.with_suffix(".ran").exists()
    assert contents(art) == before
    assert (tmp_path / "x" / "y").is_dir() == writes


def test_results_do_not_depend_on_the_workers_or_the_file_before(art):
    status, files = report("check", art, "--jobs", 1)
    assert (status, files) == report("check", art, "--jobs", 3)
    assert (status, files) == report("check", *(file["path"] for file in reversed(files.values())), "--jobs", 1)
    assert [file["path"] for file in files.values()] == [
        str(path) for path in sorted(Path(f["path"]) for f in files.values())
    ]


def test_scripts_run_only_on_request(art):
    status, files = report("inspect", art / "scripted.blend", "--run-scripts")
    assert (status, codes(files["scripted.blend"])) == (0, [])
    assert files["scripted.blend"]["nodes"][0]["position"][0] == -7
    art.with_suffix(".ran").unlink()


def test_a_missing_file_is_one_line(tmp_path):
    done = trueup("inspect", "gone.blend", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "trueup: gone.blend: there is no such file or folder\n")


def test_wildcards_are_expanded_where_the_shell_has_not(art):
    patterns = (art / "*_zstd.blend", art / "a [b]*", art / "**" / "de?p.*", art / "none*.blend")
    _, files = report("check", *patterns)
    assert list(files) == ["cut_zstd.blend", GOOD[3], "deep.blend", "none*.blend"]
    assert "no such file" in files["none*.blend"]["error"]


def test_a_file_that_loads_with_a_message_is_read_but_not_saved_unasked(tmp_path):
    """Blender drops a strip in a channel above 128 and calls that an error, which only a file can bring about."""
    new_door(flips=True)
    editor = bpy.context.scene.sequence_editor_create()
    length = {"length": 9} if bpy.app.version >= (5, 0, 0) else {"frame_end": 77_782}
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_effect("Colour", "COLOR", channel=123, frame_start=77_773, **length)
    data = save(path := tmp_path / "door.blend", compress=False).read_bytes()
    channel = data.index(struct.pack("<i", 123), data.index(b"SQColour"))
    path.write_bytes(data := data[:channel] + struct.pack("<i", 999) + data[channel + 4 :])
    assert codes(report("check", path)[1]["door.blend"]) == ["euler-flip"]
    error = report("fix", path, "--in-place")[1]["door.blend"]["error"]
    assert ("strips were not read" in error, path.read_bytes()) == (True, data)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes any bytes for a name")
def test_a_latin_1_name(tmp_path):
    (folder := tmp_path / os.fsdecode(b"d\xe9cor")).mkdir()
    save_door(tmp_path / "door.blend", flips=True).rename(folder / (name := os.fsdecode(b"caf\xe9.blend")))
    status, files = report("fix", folder, "--in-place")
    assert (status, len(files[name]["changes"])) == (0, 1)
    status, files = report("export", folder, "--out-dir", folder)
    assert (status, (folder / name).with_suffix(".fbx").is_file()) == (0, True)
