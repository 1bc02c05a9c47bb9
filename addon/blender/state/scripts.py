"""Tells whether this Blender runs the Python in the open file, so that another Blender can trust it just as far."""

import re
import tempfile
from pathlib import Path

import bpy

from .health import python_drivers

# In a `.blend`: where the session's flags lie within the block GLOB, and the flag that allows scripts.
_FLAGS_OFFSET, _SCRIPTS_ALLOWED = 52, 1 << 13


def runs_scripts() -> bool:
    """Whether the open file has drivers or registered texts that need Python, and this Blender lets them run."""
    if bpy.app.autoexec_fail:
        return False
    has_scripts = any(text.use_module for text in bpy.data.texts) or any(python_drivers())
    return has_scripts and bool(_session_flags() & _SCRIPTS_ALLOWED)


def _session_flags() -> int:
    """Read the flags from a tiny `.blend`, since Blender shows them to Python in no other way.

    The preferences would not tell: Trusted Source, Allow Execution and the command line each overrule them.
    """
    # Blender 4.2 crashes when it writes a file without any data-block.
    text = bpy.data.texts.new("True Up")
    try:
        with tempfile.TemporaryDirectory(prefix="trueup-") as folder:
            path = Path(folder, "flags.blend")
            bpy.data.libraries.write(str(path), {text}, compress=False)
            content = path.read_bytes()
    finally:
        bpy.data.texts.remove(text)
    block_header_size = 24 if content.startswith(b"BLENDER-") else 32
    start = content.index(b"GLOB") + block_header_size + _FLAGS_OFFSET
    return int.from_bytes(content[start : start + 4], "little")


def driver_functions() -> list[str]:
    """The names that drivers use from the driver namespace, where add-ons and scripts put their functions."""
    words = {word for driver in python_drivers() for word in re.findall(r"\w+", driver.expression)}
    return sorted(words.intersection(bpy.app.driver_namespace) - {"self", "frame", "depsgraph"})
