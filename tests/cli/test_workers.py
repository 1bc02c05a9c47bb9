"""A run loses nothing when a worker dies, hangs or is interrupted."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import bpy
import pytest

from support.commands import TRUEUP, contents, new_door, report, save_door, trueup
from support.scenes import save

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals, limits or terminals")

# Stops the worker just as the finished output is about to take its name.
AT_THE_RENAME = """
import os, pathlib, time
def stop(*_):
    pathlib.Path({signal!r}).write_text(str(os.getpid()))
    {action}
pathlib.Path.replace = stop
"""


def with_temporary_folder(folder):
    return os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))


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


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_signal_stops_the_workers_and_reports_what_was_done(tmp_path, name):
    call = [*TRUEUP, *troubled_folder(tmp_path, "time.sleep(99)"), "--format", "json"]
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        call,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=with_temporary_folder(scratch),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
            time.sleep(0.05)
        run.send_signal(getattr(signal, name))
        output, errors = run.communicate(timeout=30)
    assert [file["status"] for file in json.loads(output)["files"]] == ["ok", "failed", "failed"]
    assert (run.returncode, errors) == (2, "trueup: interrupted: 2 of 3 files were not done\n")
    written = contents(tmp_path / "out")
    assert (sorted(written), written["b.fbx"]) == (["a.fbx", "b.fbx"], b"earlier")
    assert not list(scratch.iterdir())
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


@posix_only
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


def test_a_timeout_kills_the_worker_behind_a_wrapper_and_leaves_no_folder(tmp_path):
    """The worker holds a lock on a file for as long as it lives."""
    (worker := tmp_path / "worker.py").write_text(
        "import runpy, sqlite3, sys\n"
        f"(lock := sqlite3.connect({str(tmp_path / 'lock')!r})).execute('begin exclusive')\n"
        "runpy.run_path(sys.argv[-1], run_name='__main__')\n"
    )
    wrapper = tmp_path / "blender.bat"
    head, arguments = ("@echo off", "%*") if sys.platform == "win32" else ("#!/bin/sh", '"$@"')
    wrapper.write_text(f'{head}\n"{sys.executable}" "{worker}" {arguments}\nexit 0\n')
    wrapper.chmod(0o755)
    troubled_folder(tmp_path, "time.sleep(99)")
    (scratch := tmp_path / "scratch").mkdir()
    call = ["export", tmp_path / "art" / "b.blend", "--out-dir", tmp_path / "out", "--run-scripts", "--timeout", 3]
    _, files = report(*call, "--blender", wrapper, env=with_temporary_folder(scratch))
    assert "timed out" in files["b.blend"]["error"]
    assert (list(scratch.iterdir()), list(contents(tmp_path / "out"))) == ([], ["b.fbx"])
    with closing(sqlite3.connect(tmp_path / "lock", timeout=2)) as lock:
        lock.execute("begin exclusive")


def test_fix_in_place_leaves_a_file_that_the_artist_saves_meanwhile(tmp_path):
    path, theirs = tmp_path / "door.blend", save_door(tmp_path / "theirs.blend")
    new_door(flips=True)
    script = bpy.data.texts.new("artist.py")
    script.write(f"import shutil; shutil.copyfile({str(theirs)!r}, {str(path)!r})")
    script.use_module = True
    status, files = report("fix", save(path), "--in-place", "--run-scripts")
    assert (status, files["door.blend"]["changes"]) == (2, [])
    assert "saved or moved by someone else" in files["door.blend"]["error"]
    assert contents(tmp_path) == dict.fromkeys(("door.blend", "theirs.blend"), theirs.read_bytes())


@posix_only
def test_a_full_disk_keeps_the_earlier_report(tmp_path):
    import resource

    (tmp_path / "report.html").write_bytes(b"earlier")
    done = trueup(
        *("check", "gone.blend", "--format", "html", "--output", "report.html"),
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "COVERAGE_PROCESS_START": ""},
    )
    assert (done.returncode, contents(tmp_path)) == (2, {"report.html": b"earlier"})
    assert "report.html cannot be written" in done.stderr
