"""Unity's naming of levels of detail."""

import re

_LOD = re.compile(r"(?<=.)_LOD\d+(?=(\.\d{3,})?$)", re.IGNORECASE)


def split_lod(name: str) -> tuple[str, str]:
    """Split `Rock_LOD1` into `Rock` and `_LOD1`. The number that Blender gives a copy stays with the name."""
    match = _LOD.search(name)
    return (name[: match.start()] + name[match.end() :], match[0]) if match else (name, "")
