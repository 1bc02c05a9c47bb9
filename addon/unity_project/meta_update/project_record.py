"""What an export notes of its work in the project, so that the next can tell a change in Blender from one in Unity.

The record is one line of JSON in the comment of the FBX's header. It holds names and digests, and never a path.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, get_args

from .events import WrittenToClips
from .importer_setup import Choices, Rig

LightmapUvs = Literal["authored", "generated"]

_START = "True Up in the project: "
# The line starts within this many bytes.
_HEADER_BYTES = 4096
_MOST_BYTES = 1 << 22
_GUID = re.compile("[0-9a-f]{32}")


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


class MaterialLink(NamedTuple):
    """The `.mat` that an export has given to one of the model's materials."""

    name: str
    """The material's name in the FBX."""
    file_name: str
    """What the `.mat` was called at first. It may have been renamed in Unity since."""
    guid: str
    source: str
    """A digest of where the material came from, which tells two materials of one name apart."""


class ProjectRecord(NamedTuple):
    choices: Choices | None = None
    """None if the export did not write the `.meta`."""
    images: tuple[ImageCopy, ...] = ()
    looping: frozenset[str] = frozenset()
    """The takes that loop, by the artist's choice or because they end as they start."""
    materials: tuple[MaterialLink, ...] = ()
    image_guids: Mapping[str, str] = {}
    """The GUIDs of `images` by their file names, by which they are found when they have been moved in Unity."""
    lightmap_uvs: LightmapUvs | None = None
    """Where the lightmap UVs come from, if the export has set that in the `.meta`."""
    additions: Mapping[str, WrittenToClips] = {}
    """The events and curves that exports have given each take in the `.meta`."""

    def as_text(self) -> str:
        """The line for the FBX's header, which is empty if there is nothing to note."""
        values: dict[str, Any] = {"images": self.images, "materials": self.materials, "image_guids": self.image_guids}
        values["lightmap_uvs"] = self.lightmap_uvs
        values["events_and_curves"] = self.additions
        values = {key: value for key, value in values.items() if value}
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
        materials = tuple(MaterialLink(*map(str, link)) for link in values.get("materials", ()))
        guids = {name: str(guid) for name, guid in values.get("image_guids", {}).items()}
        if not all(map(_GUID.fullmatch, [*guids.values(), *(link.guid for link in materials)])):
            return ProjectRecord()
        additions = {take: _written(*written) for take, written in values.get("events_and_curves", {}).items()}
        record = ProjectRecord(images=images, materials=materials, image_guids=guids, additions=additions)
        if values.get("lightmap_uvs") in get_args(LightmapUvs):
            record = record._replace(lightmap_uvs=values["lightmap_uvs"])
        if values.get("rig") not in get_args(Rig):
            return record
        choices = Choices(values["rig"], dict(values["loops"]), frozenset(values["root_motion"]))
        return record._replace(choices=choices, looping=frozenset(values["looping"]))
    return ProjectRecord()


def _written(events: Any, curves: Any) -> WrittenToClips:
    return WrittenToClips(
        {name: [list(map(float, times)) for times in rows] for name, rows in events.items()},
        {name: list(map(str, digests)) for name, digests in curves.items()},
    )
