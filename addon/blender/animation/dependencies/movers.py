"""Finds what can move some objects over time: their keys, the keys of other data-blocks, drivers and simulations."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import bpy

from ....asset.posing import with_descendants
from ...data.actions import animated_data_blocks, drivers_and_curves, played_curves
from ..keyed_values import changes_appearance, is_carried, value_holders
from ..keys.curves import is_on
from .simulations import simulated_bodies

# These hold objects or give them their looks, but move nothing that an FBX holds.
_DEAD_ENDS = (bpy.types.Scene, bpy.types.Material, bpy.types.World, bpy.types.Light)
_LOOKS_OF_OBJECTS = re.compile(r"hide_|show_|visible_|color$|empty_display|pass_index")
_MOVING_PATH = {"CAMERA": "lens", "CURVE": "eval_time"}
_CLOCK_NODES = ("GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput")
_FRAME = re.compile(r"\bframe(_current(_final)?|_float)?\b")


class Movers:
    """Answers which data-blocks can move others. It searches the open file at most once, and evaluates nothing."""

    def __init__(self, scene: Any) -> None:
        self._scene = scene

    def can_move(self, data_block: Any, path: str) -> bool:
        """Whether changing a property can change a transform, the weight of a shape key or a focal length."""
        if (
            isinstance(data_block, bpy.types.Key | bpy.types.GeometryNodeTree)
            or _MOVING_PATH.get(data_block.id_type) == path
        ):
            return True
        if data_block.id_type == "OBJECT" and not (path.startswith('["') or _LOOKS_OF_OBJECTS.match(path)):
            return True
        return any(path.endswith(read) or read.partition(path)[1] for read in self._paths_that_drivers_read)

    def can_change_clips(self, data_block: Any, path: str) -> bool:
        """Whether changing a property can move anything, or alter a value that clips carry, such as a light's power."""
        return self.can_move(data_block, path) or is_carried(data_block, path)

    def outside(self, sources: Collection[Any]) -> list[Any]:
        """The other data-blocks whose actions can change `sources`: a parent that is left out, a lens, a material."""
        objects = (data_block for data_block in sources if data_block.id_type == "OBJECT")
        held = [each for each in value_holders(objects) if each in self._with_values] if self._with_values else []
        drivers = (curve.driver for data_block in held for curve in data_block.animation_data.drivers)
        read = [target.id for driver in drivers for target in _targets(driver) if target.id]
        keyed = [data_block for data_block in self._keyed if data_block not in sources]
        found = [*self._reaching(keyed, [*sources, *read]), *held]
        return [data_block for data_block in dict.fromkeys(found) if data_block not in sources]

    def moves_without_keys(self, sources: Collection[Any]) -> bool:
        """Whether a simulation, a cache, or a driver or node that reads the frame can move `sources`."""
        return any(data_block in sources for data_block in self._moving_by_time) or bool(
            self._reaching(self._moving_by_time, sources)
        )

    def _reaching(self, data_blocks: list[Any], sources: Collection[Any]) -> list[Any]:
        """The data-blocks among these that `sources` depend on, directly or through others."""
        used = with_descendants(self._used_by, sources) if data_blocks else set()
        return [data_block for data_block in data_blocks if data_block in used]

    @cached_property
    def _keyed(self) -> list[Any]:
        return [
            data_block
            for data_block in animated_data_blocks()
            if any(self.can_move(data_block, curve.data_path) for curve in played_curves(data_block))
        ]

    @cached_property
    def _with_values(self) -> set[Any]:
        """The data-blocks with keys or drivers on a value that clips carry. Rigs are found through their motion."""
        return {
            data_block
            for data_block in animated_data_blocks()
            if not getattr(data_block, "pose", None)
            and any(is_carried(data_block, curve.data_path) for curve in drivers_and_curves(data_block))
        }

    @cached_property
    def _moving_by_time(self) -> list[Any]:
        """The data-blocks that change with the frame without any keys."""
        driven = (
            data_block
            for data_block, curve in self._drivers
            if is_on(curve) and _reads_the_frame(curve.driver)
            if self.can_move(data_block, curve.data_path) or changes_appearance(data_block, curve.data_path)
        )
        trees = (tree for tree in bpy.data.node_groups if any(node.bl_idname in _CLOCK_NODES for node in tree.nodes))
        emitted = (system for system in bpy.data.particles if system.type == "EMITTER" and system.render_type != "HALO")
        return [*driven, *trees, *emitted, *simulated_bodies(self._scene), *bpy.data.cache_files]

    @cached_property
    def _drivers(self) -> list[tuple[Any, Any]]:
        return [
            (data_block, curve) for data_block in animated_data_blocks() for curve in data_block.animation_data.drivers
        ]

    @cached_property
    def _paths_that_drivers_read(self) -> set[str]:
        return {target.data_path for _, curve in self._drivers for target in _targets(curve.driver)} - {""}

    @cached_property
    def _used_by(self) -> dict[Any, list[Any]]:
        """For each data-block, those that it points at: its parent, data, targets and instanced collection."""
        used = defaultdict(list)
        for data_block, users in bpy.data.user_map().items():
            for user in users:
                if not isinstance(user, _DEAD_ENDS):
                    used[user].append(data_block)
        for data_block, curve in self._drivers:
            # A context variable points at the scene without naming it.
            if any(variable.type == "CONTEXT_PROP" for variable in curve.driver.variables):
                used[data_block].append(self._scene)
        return used


def _targets(driver: Any) -> Iterator[Any]:
    return (target for variable in driver.variables for target in variable.targets)


def _reads_the_frame(driver: Any) -> bool:
    expression = driver.expression if driver.type == "SCRIPTED" else ""
    return any(map(_FRAME.search, (expression, *(target.data_path for target in _targets(driver)))))
