"""What an export notes of its work in the project, so that the next can tell a change in Blender from one in Unity.

The record is one line of JSON in the comment of the FBX's header. It holds names and digests, and never a path.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, get_args

from .importer_setup import Choices, Rig

_START = "True Up in the project: "
# The line starts within this many bytes.
_HEADER_BYTES = 4096
_MOST_BYTES = 1 << 22


class ImageCopy(NamedTuple):
    """An image in the folder `Textures` that a model uses."""

    file_name: str
    image: str
    """Its name in Blender."""
    source: str
    """A digest of where it came from, which tells two images of one name apart."""
    digest: str
    """A digest of the content that it had in Blender."""
    is_ours: bool
    """False for a file that was there already, with the same content."""


class ProjectRecord(NamedTuple):
    choices: Choices | None = None
    """None if the export did not write the `.meta`."""
    images: tuple[ImageCopy, ...] = ()
    looping: frozenset[str] = frozenset()
    """The takes that loop, by the artist's choice or because they end as they start."""

    def as_text(self) -> str:
        """The line for the FBX's header, which is empty if there is nothing to note."""
        values: dict[str, Any] = {"images": self.images} if self.images else {}
        if self.choices is not None:
            rig, loops, root_motion = self.choices
            values |= {"rig": rig, "loops": dict(loops), "root_motion": sorted(root_motion)}
            values["looping"] = sorted(self.looping)
        return f"{_START}{json.dumps(values, sort_keys=True)}\n" if values else ""


def read_project_record(model: Path) -> ProjectRecord:
    """The record of an FBX on disk, of which only the header is read. It is empty if there is no such file."""
    with suppress(OSError), model.open("rb") as file:
        return project_record_in(file)
    return ProjectRecord()


def project_record_in(file: BinaryIO) -> ProjectRecord:
    """The record of an open FBX. It is empty if another program wrote the file, or if it is damaged."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        file.seek(file.read(_HEADER_BYTES).index(_START.encode()) + len(_START))
        values = json.loads(file.readline(_MOST_BYTES))
        images = tuple(
            ImageCopy(str(file_name), str(image), str(source), str(digest), is_ours is True)
            for file_name, image, source, digest, is_ours in values.get("images", ())
        )
        if values.get("rig") not in get_args(Rig):
            return ProjectRecord(images=images)
        choices = Choices(values["rig"], dict(values["loops"]), frozenset(values["root_motion"]))
        return ProjectRecord(choices, images, frozenset(values["looping"]))
    return ProjectRecord()
