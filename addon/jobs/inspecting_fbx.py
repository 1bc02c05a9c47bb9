"""Unity's values for every node of an FBX."""

from collections.abc import Mapping
from pathlib import Path

from ..convert.importer import imported
from ..convert.nodes import nodes_of
from ..fbx.binary import damage_named
from ..fbx.curves import first_take
from ..fbx.document import Document
from ..fbx.nodes import Nodes
from ..results import Result
from ..settings import resolve


def inspect_fbx(path: Path, options: Mapping[str, object], frame: float | None = None) -> Result:
    """`frame` counts in the file's first take."""
    with damage_named():
        document = Document.read(path)
        nodes = Nodes(document)
        model = nodes.model(first_take(document), None if frame is None else frame / nodes.frame_rate)
    return Result(nodes=nodes_of(imported(model, resolve(options, path))))
