"""A run loses nothing when a worker dies, hangs or is interrupted."""

import json
import os
import signal
import subprocess
import sys
import time

import bpy
import pytest

from support.commands import TRUEUP, contents, new_door, report, save_door
from support.scenes import save

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")

# Stops the worker just as the finished output is about to take its name.
AT_THE_RENAME = """
import os, pathlib, time
def stop(*_):
    pathlib.Path({signal!r}).write_text(str(os.getpid()))
    {action}
pathlib.Path.replace = stop
"""


def troubled_folder(tmp_path, action):
    for name in "ac":
        save_door(tmp_path / "art" / f"{name}.blend")
    new_door()
    script = bpy.data.texts.new("trouble.py")
    script.write(AT_THE_RENAME.format(signal=str(tmp_path / "pid"), action=action))
    script.use_module = True
    save(tmp_path / "art" / "b.blend")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "b.fbx").write_bytes(b"earlier")
    return ["export", tmp_path / "art", "--out-dir", tmp_path / "out", "--run-scripts", "--jobs", "1"]


@pytest.mark.parametrize(("action", "cause"), [("os.kill(os.getpid(), 9)", "crashed"), ("time.sleep(99)", "timed out")])
def test_a_file_that_stops_its_worker_fails_alone(tmp_path, action, cause):
    status, files = report(*troubled_folder(tmp_path, action), "--timeout", 5)
    assert (status, [file["status"] for file in files.values()]) == (2, ["ok", "failed", "ok"])
    assert cause in files["b.blend"]["error"]
    written = contents(tmp_path / "out")
    assert (sorted(written), written["b.fbx"]) == (["a.fbx", "b.fbx", "c.fbx"], b"earlier")


def test_ctrl_c_stops_the_workers_and_reports_what_was_done(tmp_path):
    call = [*TRUEUP, *troubled_folder(tmp_path, "time.sleep(99)"), "--format", "json"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        output, errors = run.communicate(timeout=30)
    assert [file["status"] for file in json.loads(output)["files"]] == ["ok", "failed", "failed"]
    assert (run.returncode, errors) == (2, "trueup: interrupted: 2 of 3 files were not done\n")
    written = contents(tmp_path / "out")
    assert (sorted(written), written["b.fbx"]) == (["a.fbx", "b.fbx"], b"earlier")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize(("command", "suffix"), [("export", "fbx"), ("fix", "blend")])
def test_an_output_that_cannot_be_written_fails_alone(tmp_path, command, suffix):
    """A file stands where a folder must go, since permissions do not stop root."""
    for name in ("blocked/a", "b", "locked"):
        save_door(tmp_path / "art" / f"{name}.blend", flips=True)
    (out := tmp_path / "out").mkdir()
    for name in ("blocked", f"locked.{suffix}"):
        (out / name).write_bytes(b"earlier")
        (out / name).chmod(0o444)
    status, files = report(command, tmp_path / "art", "--out-dir", out)
    assert (status, files["b.blend"]["status"]) == (2, "ok")
    assert "cannot be written" in files["a.blend"]["error"]
    assert "read-only" in files["locked.blend"]["error"]
    assert [name for name, data in contents(out).items() if data != b"earlier"] == [f"b.{suffix}"]


def test_a_terminal_shows_progress_and_colour(tmp_path):
    save_door(tmp_path / "door.blend", flips=True)
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([*TRUEUP, "check", tmp_path], stdout=theirs, stderr=theirs, env=environment, timeout=100)
    os.close(theirs)
    with os.fdopen(ours, "rb") as terminal:
        shown = terminal.read1()
    assert b"0/1 files" in shown
    assert b"\x1b[1;33mwarning" in shown
