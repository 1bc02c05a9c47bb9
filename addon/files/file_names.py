"""Compares the names of files as artists' systems do."""

import unicodedata


def folded(name: str) -> str:
    """Equal for names that Windows, macOS or Unity would take for one."""
    return unicodedata.normalize("NFC", name).casefold()
