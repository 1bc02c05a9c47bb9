"""Keeps the files with clips as the proof has read them, since their many curves take long to parse."""

import hashlib
from pathlib import Path

from ...asset import Asset
from ...asset.clip_digests import memory_size
from ...blender.state.remembered import recall, remember

# With its corners, their normals and UVs, and its weights.
_BYTES_PER_VERTEX = 400


def remember_read(path: Path, content: bytes, asset: Asset) -> None:
    """Keep the asset that was read from these bytes, which are to be the file at `path`."""
    if asset.clips:
        size = sum(map(memory_size, asset.clips)) + _BYTES_PER_VERTEX * sum(
            len(each.positions) for each in asset.meshes
        )
        remember(("read back", path), (hashlib.sha256(content).digest(), asset), size)


def read_before(path: Path, content: bytes) -> Asset | None:
    """The asset of a file, if it was read from just these bytes."""
    digest, asset = recall(("read back", path)) or (None, None)
    return asset if asset and digest == hashlib.sha256(content).digest() else None
