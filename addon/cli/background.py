"""Runs the export of a saved scene in a Blender of its own, which carries on if the artist's Blender quits.

Its task and its answer are files, so nothing waits on a pipe, and the answer can be read after the file is reopened.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ..blender.state.scripts import driver_functions, runs_scripts
from ..errors import FileError
from ..jobs.export.on_save import UserRecord, saved_version
from ..jobs.export.saved_scene import SavedScene
from ..results import FileResult
from .task import MARK, Task, decode, encode
from .worker import worker_command

_ANSWER, _PERMIT = ".answer", ".permit"

if sys.platform == "win32":
    _CREATION_FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _CREATION_FLAGS = 0


class BackgroundExport:
    """One export of a saved scene. No method waits for its work."""

    def __init__(self, answer: Path, process: "subprocess.Popen[bytes] | None" = None) -> None:
        self.process = process
        """None for an export that an earlier session of Blender started."""
        self._answer, self._permit = answer, answer.with_suffix(_PERMIT)

    @classmethod
    def start(cls, record: UserRecord, scene_name: str, view_layer_name: str) -> "BackgroundExport":
        """Export a scene of the open file, which was just saved. Earlier exports of that scene lose their permits."""
        forget_exports(record)
        version, trusted = saved_version(record.blend), runs_scripts()
        answer = record.folder / f"{version}-{secrets.token_hex(4)}{_ANSWER}"
        permit, functions = answer.with_suffix(_PERMIT), driver_functions() if trusted else []
        saved = SavedScene(scene_name, view_layer_name, version, record.agreed(), functions, str(permit))
        try:
            permit.touch()
            with tempfile.TemporaryFile() as tasks, answer.open("wb") as answers:
                tasks.write(encode(Task("export", str(record.blend), run_scripts=trusted, saved_scene=saved)))
                tasks.seek(0)
                process = subprocess.Popen(
                    worker_command(None),
                    stdin=tasks,
                    stdout=answers,
                    stderr=subprocess.DEVNULL,
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                    start_new_session=True,
                    creationflags=_CREATION_FLAGS,
                )
        except OSError as error:
            raise FileError(f"A second Blender could not be started: {error.strerror}") from error
        return cls(answer, process)

    @classmethod
    def of_last_save(cls, record: UserRecord) -> "BackgroundExport | None":
        """The export that was started when the file on disk was saved, if there was one."""
        version = saved_version(record.blend)
        answer = next(record.folder.glob(f"{version}-*{_ANSWER}"), None) if version else None
        return cls(answer) if answer else None

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def result(self) -> FileResult | None:
        """Its result, or None if it has given none, because it is still at work or has crashed."""
        # An answer that another release wrote may have other fields.
        with suppress(OSError, ValueError, TypeError, KeyError):
            for line in self._answer.read_bytes().split(b"\n")[:-1]:
                if MARK in line and isinstance(message := decode(line), FileResult):
                    return message
        return None

    def cancel(self) -> None:
        """End the export, unless it has begun to replace files. It then takes only a moment more."""
        with suppress(OSError):
            self._permit.unlink()
            if self.process:
                self.process.kill()
                self.process.wait()


def forget_exports(record: UserRecord) -> None:
    """Delete the answers of a scene's exports, and the permits of those that other Blenders have left running."""
    for path in record.folder.glob("*"):
        if path.suffix in (_ANSWER, _PERMIT):
            with suppress(OSError):
                path.unlink()
