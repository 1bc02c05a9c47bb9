"""Files are replaced whole, and what was not replaced is told."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.commands import contents
from trueup.errors import FileError
from trueup.files import staging


@pytest.fixture
def paths(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.fbx").write_bytes(b"old")
    return sorted(tmp_path.iterdir())


@contextmanager
def held_open(path):
    """As Windows then does, refuse to replace it until the file that this yields is closed."""
    replace = Path.replace

    def replace_unless_open(source, target):
        if target == path and not file.closed:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    with path.open("rb") as file, pytest.MonkeyPatch.context() as patch:
        if sys.platform != "win32":
            patch.setattr(Path, "replace", replace_unless_open)
        yield file


def write_all(paths, data=b"new"):
    with staging.replacing_all() as staged:
        for path in paths:
            staged.stage(path).write_bytes(data)


def test_a_file_that_is_held_for_a_moment_is_replaced(paths, tmp_path):
    with held_open(paths[1]) as file:
        threading.Timer(0.2, file.close).start()
        write_all(paths)
    assert list(contents(tmp_path).values()) == [b"new"] * 3


def test_a_file_that_stays_held_is_named_and_so_are_the_others(paths, tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_RETRY_SECONDS", 0.1)
    with held_open(paths[1]), pytest.raises(staging.NotAllReplacedError, match=r"b\.fbx cannot be written") as caught:
        write_all(paths)
    assert (caught.value.replaced, caught.value.kept) == (paths[::2], [paths[1]])
    assert contents(tmp_path) == {"a.fbx": b"new", "b.fbx": b"old", "c.fbx": b"new"}


def test_equal_bytes_leave_the_file_untouched_even_while_it_is_held(paths, tmp_path):
    os.utime(paths[0], (1e9, 1e9))
    with held_open(paths[0]):
        write_all(paths, b"old")
    assert (paths[0].stat().st_mtime, len(contents(tmp_path))) == (1e9, 3)


def test_a_failure_while_writing_replaces_none(paths, tmp_path):
    paths[2].chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        write_all(paths)
    assert list(contents(tmp_path).values()) == [b"old"] * 3


def test_a_save_of_the_same_size_and_time_is_noticed(paths):
    refuse_if_changed, before = staging.change_guard(paths[0]), paths[0].stat()
    refuse_if_changed()
    paths[0].write_bytes(b"new")
    os.utime(paths[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(FileError, match="someone else"):
        refuse_if_changed()


def write_with_meta(model):
    with staging.replacing_all() as staged:
        staged.stage(model).write_bytes(b"new")
        for name in ("a.meta", "a.png"):
            staged.stage(model.with_name(name), for_model=model).write_bytes(b"new")


def test_the_model_takes_its_place_last(paths, monkeypatch):
    order, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda source, target: order.append(replace(source, target).name))
    write_with_meta(paths[0])
    assert order == ["a.meta", "a.png", "a.fbx"]


@pytest.mark.parametrize("held", ["a.fbx", "a.meta"])
def test_a_model_and_its_meta_are_replaced_together_or_not_at_all(paths, tmp_path, monkeypatch, held):
    monkeypatch.setattr(staging, "_RETRY_SECONDS", 0)
    (tmp_path / "a.meta").write_bytes(b"old")
    before = contents(tmp_path)
    with held_open(tmp_path / held), pytest.raises(staging.NotAllReplacedError, match=held) as caught:
        write_with_meta(paths[0])
    assert (contents(tmp_path), caught.value.replaced) == (before, [])


def test_a_name_may_be_as_long_as_the_drive_allows(tmp_path):
    write_all([tmp_path / ("é" * 125 + "x.fbx")])
    assert list(contents(tmp_path).values()) == [b"new"]


def test_folders_that_stay_empty_are_removed(tmp_path):
    with staging.replacing_all() as staged:
        staged.stage(tmp_path / "Models" / "Textures" / "a.png")
    assert list(tmp_path.iterdir()) == []


STAGE_AND_WAIT = """
import pathlib, sys
from trueup.files.staging import replacing
with replacing(pathlib.Path(sys.argv[1])) as temporary:
    temporary.write_bytes(b"theirs")
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("is_killed", [False, True])
def test_temporary_files_go_once_their_run_has_ended(tmp_path, is_killed):
    call = [sys.executable, "-c", STAGE_AND_WAIT, tmp_path / "theirs.fbx"]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        if is_killed:
            other.kill()
            other.wait()
        assert b"theirs" in contents(tmp_path).values()
        write_all([tmp_path / "ours.fbx"])
        other.communicate(b"\n")
    assert contents(tmp_path) == {"ours.fbx": b"new"} | ({} if is_killed else {"theirs.fbx": b"theirs"})


def test_of_the_files_that_have_no_lock_only_those_of_an_ended_run_go(tmp_path):
    going, ended, notes = (tmp_path / name for name in (f"a.0-trueup-{os.getpid()}~", "b.0-trueup-99999999~", "c~"))
    for path in (going, ended, notes):
        path.touch()
    os.utime(ended, (1e9, 1e9))
    write_all([tmp_path / "ours.fbx"])
    assert contents(tmp_path).keys() == {going.name, "c~", "ours.fbx"}


def test_withdrawing_a_model_drops_only_the_files_that_no_other_model_needs(tmp_path):
    first, second = tmp_path / "a.fbx", tmp_path / "b.fbx"
    alone, shared = tmp_path / "Alone" / "a.mat", tmp_path / "shared.mat"
    with staging.replacing_all() as staged:
        for path, model in ((alone, first), (shared, first), (shared, second)):
            staged.stage(path, for_model=model).write_text("new")
        staged.guard(alone, lambda: pytest.fail("a dropped file is still guarded"))
        staged.withdraw(first)
        assert (staged.current(alone), staged.current(shared).read_text()) == (alone, "new")
    assert list(tmp_path.iterdir()) == [shared]
