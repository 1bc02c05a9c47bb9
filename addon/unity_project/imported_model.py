"""An Asset as Unity's importer sees it, with the names and paths that it gives the nodes."""

from functools import cached_property

import numpy as np

from ..asset import Asset
from ..convert.axes import FLIP_X, FLIP_Z
from ..convert.file_nodes import FileNodes, NodeLabel
from ..convert.importer import imported
from ..settings import Settings
from ..unity.batch.arrays import Floats
from .model_meta import ModelMeta


class ImportedModel:
    """An Asset with its `.meta`. If `settings` are given, they replace the importer settings in the `.meta`."""

    def __init__(self, asset: Asset, meta: ModelMeta, settings: Settings | None = None) -> None:
        self.asset, self.meta, self.settings = asset, meta, settings or meta.settings
        labels = [NodeLabel(node.name, node.name, node.kind) for node in asset.nodes]
        values = (asset.parents, asset.positions, asset.rotations, asset.scales)
        nodes = FileNodes(labels, *values, axes=asset.axes, metres_per_unit=asset.metres_per_unit)
        self.hierarchy = imported(nodes, self.settings)
        self.parents: list[int] = asset.parents.tolist()
        self.takes = [clip.name for clip in asset.clips if clip.curves]
        """The names of the takes that have curves, which are those that Unity makes clips of."""
        self.root = 0 if self.hierarchy.lone_root else None
        """The node that becomes the model's root. None where Unity puts a root above the nodes."""

    @cached_property
    def names(self) -> list[str]:
        """The nodes' names after Unity has numbered repeated ones: among siblings, or in older files everywhere."""
        names = [node.name for node in self.asset.nodes]
        among_siblings = self.meta.facts.name_collision_strategy == 1
        depths = {-1: 0}
        for node, parent in enumerate(self.parents):
            depths[node] = depths[parent] + 1
        namesakes: dict[tuple[int, str], list[int]] = {}
        for node in sorted(range(len(names)), key=depths.__getitem__):
            namesakes.setdefault((self.parents[node] if among_siblings else -1, names[node]), []).append(node)
        for (scope, name), (_, *repeats) in namesakes.items():
            number = 0
            for node in reversed(repeats) if among_siblings else repeats:
                number += 1
                while (scope, f"{name} {number}") in namesakes:
                    number += 1
                names[node] = f"{name} {number}"
        return names

    @cached_property
    def paths(self) -> list[str]:
        """Each node's path from the model's root. The path of the root itself is empty."""
        paths: list[str] = []
        for node, (name, parent) in enumerate(zip(self.names, self.parents, strict=True)):
            if node == self.root:
                paths.append("")
            else:
                paths.append(name if parent in (-1, self.root) else f"{paths[parent]}/{name}")
        return paths

    @cached_property
    def node_named(self) -> dict[str, int]:
        """The node for each name. If a bone shares its name with another node, it is the bone."""
        nodes = sorted(range(len(self.names)), key=lambda node: self.asset.nodes[node].kind == "bone")
        return {self.names[node]: node for node in nodes}

    @cached_property
    def mesh_axes(self) -> Floats:
        """The 3×3 matrix that takes a vertex of the file to Unity's axes and scale."""
        settings, asset = self.settings, self.asset
        factor = settings.scale_factor * (asset.metres_per_unit if settings.convert_units else 1.0)
        return factor * np.asarray(FLIP_Z @ asset.axes if settings.bake_axis_conversion else FLIP_X)
