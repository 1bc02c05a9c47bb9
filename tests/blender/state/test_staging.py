"""Files are replaced whole, and what was not replaced is told."""

import os
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.commands import contents
from trueup.blender.state import staging
from trueup.errors import FileError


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
