"""Unity's values for every node of an FBX."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..convert.file_nodes import FileNodes
from ..convert.importer import imported, rest_model
from ..convert.nodes import nodes_of
from ..fbx.read.curves import TakeCurves, first_take
from ..fbx.read.document import Document
from ..fbx.read.nodes import Nodes
from ..fbx.read.records import damage_named
from ..results import Result
from ..settings import resolve
from ..unity import batch


def inspect_fbx(path: Path, options: Mapping[str, object], frame: float | None = None) -> Result:
    """List the file's nodes, at rest or at a `frame` of its first take."""
    settings = resolve(options, path)
    with damage_named():
        document = Document.read(path)
        nodes, take = Nodes(document), first_take(document)
        if take is None:
            model = nodes.model(None)
        elif frame is None:
            model = rest_model(nodes.model(None), nodes.model(take), settings)
        else:
            model = _played(nodes, take, frame)
    return Result(nodes=nodes_of(imported(model, settings)))


@np.errstate(all="ignore")
def _played(nodes: Nodes, take: TakeCurves, frame: float) -> FileNodes:
    """Unity samples a take at each frame, and joins the samples: positions by lines, the rest by Hermite curves."""
    rate = nodes.frame_rate
    model = nodes.model(take, frame / rate)
    before, first, last = math.floor(frame), take.start * rate - 0.01, take.stop * rate + 0.01
    if frame == before or not first <= before <= last - 1:
        return model
    frames = [near for near in range(before - 1, before + 3) if first <= near <= last]
    samples, index, share = [nodes.model(take, near / rate) for near in frames], frames.index(before), frame - before
    slopes, picks = np.gradient(np.eye(len(frames)), axis=0), np.eye(len(frames))
    ease = share * share * (3 - 2 * share)
    weights = (1 - ease) * picks[index] + ease * picks[index + 1]
    weights += share * (1 - share) * ((1 - share) * slopes[index] - share * slopes[index + 1])
    rotations = np.array([sample.rotations for sample in samples])
    rotations[1:] *= np.cumprod(np.where(batch.dot(rotations[:-1], rotations[1:]) < 0, -1.0, 1.0), axis=0)[..., None]
    return replace(
        model,
        positions=batch.vector_lerp(samples[index].positions, samples[index + 1].positions, share),
        rotations=batch.normalize_quaternion(np.tensordot(weights, rotations, 1)),
        scales=np.tensordot(weights, [sample.scales for sample in samples], 1),
    )
