"""What the checks know about a scene before any of them runs."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..convert.importer import imported
from ..convert.routes import exported_model
from ..convert.turning import Turning
from ..settings import Settings
from ..unity import batch
from ..unity.batch.arrays import Floats
from .channels import own_rotation, positions_of, xyzw
from .influence import Influences
from .members import deforming_bones, with_ancestors
from .obstacles import Obstacles
from .reader import Reader
from .stage import Stage
from .tracks import Layer, Link, layers_of, target_of


class Survey:
    """The nodes that reach Unity in the present pose, and all that moves them."""

    def __init__(self, stage: Stage, settings: Settings, objects: Iterable[Any] | None) -> None:
        self.stage, self.settings = stage, settings
        self.reader = Reader.of_scene(stage, settings, objects)
        self.snapshot = self.reader.snapshot()
        self.model = exported_model(self.snapshot, settings)
        self.tree = imported(self.model, settings)
        self.influences, self.obstacles = Influences(), Obstacles()
        self.layers = cache(self._layers)
        self.rows = self.reader.exported_rows
        """For each place in the model, its row in the snapshot."""
        self.place_of: dict[Link, int] = {
            self.reader.targets[row]: place for place, row in enumerate(self.rows) if self.reader.items[row].source
        }
        """Instances are not in here."""

    @cached_property
    def turners(self) -> dict[Link, None]:
        return self.influences.turners_of(self.reader.targets[row] for row in self.rows)

    @cached_property
    def seen(self) -> dict[Link, int]:
        """As `place_of`, without the bones that neither deform nor carry anything."""
        rigs = {owner for owner, bone in self.place_of if bone}
        shown = {(rig, bone) for rig in rigs for bone in deforming_bones(rig)}
        for owner, bone in self.place_of:
            if bone is None and owner.parent in rigs and owner.parent_type == "BONE":
                holder = owner.parent.data.bones.get(owner.parent_bone)
                shown |= {(owner.parent, link.name) for link in with_ancestors([holder] if holder else [])}
        return {link: place for link, place in self.place_of.items() if link[1] is None or link in shown}

    def parent_of(self, place: int) -> Link | None:
        parent = self.model.parents[place]
        return None if parent < 0 else self.reader.targets[self.rows[parent]]

    def turning(self, link: Link) -> Turning | None:
        if (place := self.place_of.get(link)) is None or self.influences.is_constrained(link):
            return None
        rotation = xyzw(own_rotation(target_of(*link)))
        return Turning.of(self.tree, place, rotation, self.snapshot.scale[self.rows[place]])

    def points_of(self, place: int) -> Floats:
        """Where the node and all below it have substance, in its own space."""
        world = self.snapshot.world
        undo = batch.inverse(world[self.rows[place]])
        points = [
            batch.multiply_point_3x4(
                np.eye(4) if below == place else undo @ world[self.rows[below]], self._own_points(below)
            )
            for below in self._below(place)
        ]
        return np.concatenate(points)

    def _layers(self, owner: Any) -> list[Layer]:
        return layers_of(owner, self.stage.scene, self.settings.clips == "actions")

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for place, parent in enumerate(self.model.parents[: len(self.rows)].tolist()):
            children.setdefault(parent, []).append(place)
        return children

    def _below(self, place: int) -> Iterator[int]:
        pending = [place]
        while pending:
            yield (found := pending.pop())
            pending += self._children.get(found, ())

    def _own_points(self, place: int) -> Floats:
        item, (owner, bone) = self.reader.items[self.rows[place]], self.reader.targets[self.rows[place]]
        if bone is not None:
            return np.vstack([np.zeros(3), np.eye(3) * owner.data.bones[bone].length])
        if item.kind != "mesh":
            return np.zeros((1, 3)) if place in self._children else np.eye(3) / self.stage.unit_scale
        evaluated = owner.evaluated_get(self.stage.view_layer.depsgraph)
        return np.vstack([np.zeros(3), positions_of(evaluated.data) if owner.type == "MESH" else evaluated.bound_box])
