"""Binds each skinned mesh anew, in the file's axes."""

from collections.abc import Sequence

import numpy as np

from ..unity import batch
from ..unity.batch.arrays import Floats, Indices
from .binary import Record
from .document import Document, Element
from .rewrite import Donor

# Blender leaves a vertex alone whose weights add up to no more than this.
_UNWEIGHTED = 1e-4


def rewrite_skins(
    document: Document, nodes: Sequence[Element], donors: Sequence[Donor], parents: Indices, binds: Floats
) -> list[Element]:
    """`binds` has each node's world matrix in the file with bones at rest. Returns the bind pose, if any."""
    row_of = {node.id: row for row, node in enumerate(nodes)}
    posed: set[int] = set()
    unbinds = None
    for row, node in enumerate(nodes):
        for geometry in document.below(node.id, b"Geometry"):
            for skin in document.below(geometry.id, b"Deformer", b"Skin"):
                clusters = {
                    row_of.get(document.below(cluster.id, b"Model")[0].id, -1): cluster
                    for cluster in document.below(skin.id, b"Deformer")
                }
                rig = donors[row].rig
                if rig is None or any(bone < 0 or donors[bone].rig != rig for bone in clusters):
                    document.disconnect(skin.id, geometry.id)
                    continue
                loose = _normalise(geometry, clusters, donors)
                if loose.size:
                    holder = row_of.get(rig, row)
                    clusters[holder] = _holding(document, skin, nodes[holder], loose)
                unbinds = batch.inverse(binds) if unbinds is None else unbinds
                for bone, cluster in clusters.items():
                    cluster.record.put_array(b"Transform", "d", (unbinds[bone] @ binds[row]).T)
                    cluster.record.put_array(b"TransformLink", "d", binds[bone].T)
                    cluster.record.put_array(b"TransformAssociateModel", "d", binds[row_of.get(rig, row)].T)
                posed |= {row, *clusters}
    return [_bind_pose(document, nodes, parents, binds, posed)] if posed else []


def _normalise(geometry: Element, clusters: dict[int, Element], donors: Sequence[Donor]) -> Indices:
    """Weights count as in Blender: of deforming bones only, as shares. Returns the vertices that have none."""
    totals = np.zeros(geometry.record.child(b"Vertices").values[0].length // 3)
    pulls = {
        bone: (cluster.record.array(b"Indexes"), cluster.record.array(b"Weights") * donors[bone].deforms)
        for bone, cluster in clusters.items()
    }
    for vertices, weights in pulls.values():
        totals[vertices] += weights
    for bone, (vertices, weights) in pulls.items():
        record, kept = clusters[bone].record, (weights > 0) & (totals[vertices] > _UNWEIGHTED)
        if kept.any():
            record.put_array(b"Indexes", "i", vertices[kept])
            record.put_array(b"Weights", "d", weights[kept] / totals[vertices[kept]])
        else:
            record.children[:] = [child for child in record.children if child.name not in (b"Indexes", b"Weights")]
    return np.flatnonzero(totals <= _UNWEIGHTED)


def _holding(document: Document, skin: Element, holder: Element, vertices: Indices) -> Element:
    """Unity would give vertices without weights to the first bone, so a node that no pose moves holds them."""
    children = [
        Record.of(b"Version", "I", 100),
        Record.of(b"UserData", "SS", b"", b""),
        Record.of(b"Indexes", "i", vertices),
        Record.of(b"Weights", "d", np.ones(len(vertices))),
    ]
    cluster = document.add(Record.of(b"Deformer", children=children), holder.name, b"SubDeformer", b"Cluster")
    document.connect(cluster.id, skin.id)
    document.connect(holder.id, cluster.id)
    return cluster


def _bind_pose(
    document: Document, nodes: Sequence[Element], parents: Indices, binds: Floats, rows: set[int]
) -> Element:
    above = rows
    while above := set(parents[list(above)].tolist()) - rows - {-1}:
        rows = rows | above
    children = [
        Record.of(b"Type", "S", b"BindPose"),
        Record.of(b"Version", "I", 100),
        Record.of(b"NbPoseNodes", "I", len(rows)),
    ]
    children += [
        Record.of(
            b"PoseNode", children=[Record.of(b"Node", "L", nodes[row].id), Record.of(b"Matrix", "d", binds[row].T)]
        )
        for row in sorted(rows)
    ]
    return document.add(Record.of(b"Pose", children=children), "Bind", b"Pose", b"BindPose")
