"""Compares what a file's nodes hang from with what they hang from in Blender."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...asset import Asset
from .expected import Expected, ExpectedNode


def parent_faults(asset: Asset, expected: Expected, shown: Mapping[int, ExpectedNode]) -> Iterator[tuple[int, str]]:
    """Each node that has another parent, with what is wrong. `shown` has Blender's nodes by their index in the file.

    Nodes that only the file has are passed over, and so are those of Blender that are not in this file.
    """
    index_of = {node.id: index for index, node in shown.items()}
    parents, bones = asset.parents.tolist(), defaultdict(set)
    for index, node in shown.items():
        if node.bone is not None:
            bones[node.object].add(index)
    for index, node in shown.items():
        written = parents[index]
        while written >= 0 and written not in shown:
            written = parents[written]
        link = expected.parents[node.id]
        own_bones = bones[node.object] if link.may_be_rehung else set()
        if written in own_bones:
            continue
        may_be_top = link.may_be_detached
        while link.id is not None and (link.id not in index_of or index_of[link.id] in own_bones):
            link = expected.parents[link.id]
            may_be_top |= link.may_be_detached or expected.orphans_go_to_top
        wanted = -1 if link.id is None else index_of[link.id]
        if written != wanted and not (written < 0 and may_be_top):
            found, missed = (asset.nodes[own].name if own >= 0 else "nothing" for own in (written, wanted))
            yield index, f"it hangs from {found} there, and from {missed} in Blender"
