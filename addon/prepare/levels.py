"""Names and shows the levels of detail of a model, so that Unity's importer makes a LOD Group of them."""

from collections.abc import Mapping
from dataclasses import replace

from ..asset import Asset
from ..asset.names import Level, levels_among, split_lod
from ..settings.resolved import OldNode


def levels_in(asset: Asset) -> dict[int, Level]:
    """The level of each node that draws one."""
    meshes = {index: node.name for index, node in enumerate(asset.nodes) if node.is_drawn_mesh}
    levels = levels_among(meshes.values())
    return {index: levels[name] for index, name in meshes.items() if name in levels}


def grouped_levels(asset: Asset) -> dict[int, Level]:
    """The levels that Unity puts into the model's LOD Group: those whose names end in `_LOD` and a number."""
    levels = {i: level for i, level in levels_in(asset).items() if asset.nodes[i].name.endswith(f"_LOD{level.number}")}
    return levels if len({level.number for level in levels.values()}) > 1 else {}


def with_levels_grouped(asset: Asset, old_nodes: Mapping[str, OldNode]) -> Asset:
    """The asset with its levels named as Unity needs, and all shown. Those in the old file stay as they are there."""
    if not (levels := levels_in(asset)):
        return asset
    nodes, taken = list(asset.nodes), {node.name for node in asset.nodes}
    for index, (model, number) in levels.items():
        name = nodes[index].name
        candidates = [f"{stem}_LOD{number}" for stem in (model, split_lod(name)[0])]
        if name in old_nodes or name in candidates:
            continue
        candidates += [f"{model}.{count:03}_LOD{number}" for count in range(1, len(levels) + 1)]
        free = [candidate for candidate in candidates if candidate not in taken] or [name]
        name = next((candidate for candidate in free[:2] if candidate in old_nodes), free[0])
        taken.add(name)
        nodes[index] = nodes[index]._replace(name=name)
    for index in grouped_levels(replace(asset, nodes=tuple(nodes))):
        if (old := old_nodes.get(nodes[index].name)) is None or old.is_visible:
            nodes[index] = nodes[index]._replace(visible=True)
    return replace(asset, nodes=tuple(nodes))
