"""Starts a program so that it can be killed with all its children, and catches the signals that end a run."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)
]


@contextmanager
def on_stop_signal(handler: Callable[..., None]) -> Iterator[None]:
    """Ctrl-C, a closed terminal and the like call `handler`. One that is ignored, as under `nohup`, stays so."""
    caught = [kind for kind in _STOP_SIGNALS if kind == signal.SIGINT or signal.getsignal(kind) != signal.SIG_IGN]
    before = {kind: signal.signal(kind, handler) for kind in caught}
    try:
        yield
    finally:
        for kind, old_handler in before.items():
            # None stands for Blender's own handler, which Python cannot put back.
            signal.signal(kind, old_handler or signal.SIG_DFL)


if sys.platform == "win32":
    import ctypes

    _CREATE_SUSPENDED = 0x4
    _ACCOUNTING, _EXTENDED_LIMITS = 1, 9
    _KILL_ON_JOB_CLOSE = 0x2000
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = ctypes.c_void_p

    class ProcessTree(subprocess.Popen[bytes]):
        """A process in a job object, which Windows also ends if we are killed."""

        def __init__(self, command: list[str], **options: Any) -> None:
            super().__init__(command, creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP, **options)
            self._job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION as 32-bit words, of which LimitFlags is the fifth.
            limits = (ctypes.c_uint32 * 36)(0, 0, 0, 0, _KILL_ON_JOB_CLOSE)
            _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
            handle = ctypes.c_void_p(int(vars(self)["_handle"]))
            _kernel.AssignProcessToJobObject(self._job, handle)
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)

        def kill_all(self) -> None:
            """Kill all its processes and wait for them, since their files cannot be deleted before. Call it once."""
            _kernel.TerminateJobObject(self._job, 1)
            self.kill()
            self.wait()
            deadline = time.monotonic() + 5
            while self._active_processes() and time.monotonic() < deadline:
                time.sleep(0.01)
            _kernel.CloseHandle(self._job)

        def _active_processes(self) -> int:
            # JOBOBJECT_BASIC_ACCOUNTING_INFORMATION as 32-bit words, of which ActiveProcesses is the eleventh.
            counts = (ctypes.c_uint32 * 12)()
            _kernel.QueryInformationJobObject(self._job, _ACCOUNTING, counts, ctypes.sizeof(counts), None)
            return counts[10]

else:

    class ProcessTree(subprocess.Popen[bytes]):
        """A process in a session of its own."""

        def __init__(self, command: list[str], **options: Any) -> None:
            super().__init__(command, start_new_session=True, **options)

        def kill_all(self) -> None:
            """Kill all its processes and wait for them, since their files stay locked until they have ended."""
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
            self.wait()
            deadline = time.monotonic() + 2
            with suppress(OSError):
                while time.monotonic() < deadline:
                    os.killpg(self.pid, 0)
                    time.sleep(0.01)
