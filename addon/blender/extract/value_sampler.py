"""Samples what clips carry besides motion: visibility, lights, materials and custom properties."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...motion.between_frames import PROBE
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ..animation.clips import Take
from ..animation.dependencies.simulations import has_unbaked_simulation
from ..animation.keyed_values import VISIBILITY_PATHS, changes_appearance, with_node_trees
from ..animation.keys.curves import is_on
from ..animation.keys.timeline import playing_curves
from ..animation.keys.tracks import ActionLayer
from ..animation.parameters import KeyedProperty
from ..animation.player import TakePlayer
from ..animation.sampler import mute_skins
from ..data.context import SceneContext
from ..state.restore import play_viewport_switches, pose_restored
from .materials.images import Images
from .materials.keyed import KeyedMaterial
from .nodes import light_of


class Samples(NamedTuple):
    """The values of one take. Each is by an object, a light's data, a material or a `KeyedProperty`."""

    frames: Floats
    is_probed: bool
    """Whether a sample between frames follows each whole frame, which tells a step from a slope."""
    values: Mapping[Any, Floats]
    """A row for each of `frames`: whether an object shows, a light's colour and power, or a material's factors."""


class ValueSampler:
    """Finds what is keyed or driven among some data-blocks, and plays those takes that can change it."""

    def __init__(
        self,
        scene_context: SceneContext,
        settings: Settings,
        holders: Iterable[Any],
        layers: Mapping[Take, Sequence[ActionLayer]],
    ) -> None:
        """`layers` has the actions and strips that each take plays on `holders`."""
        self._scene_context, self._settings = scene_context, settings
        self._takes = list(layers)
        self._paths: dict[Any, set[str]] = {}
        self._changing_takes: set[Take] = set()
        self._materials = []
        self.base: dict[Any, Floats] = {}
        """The values with no take playing. `sample` fills it."""
        self.keyed_materials: dict[Any, KeyedMaterial] = {}
        """By material, what has sampled it."""
        for holder in holders:
            if isinstance(holder, bpy.types.Material):
                self._materials.append(holder)
            if animation := getattr(holder, "animation_data", None):
                self._note(holder, (curve for curve in animation.drivers if is_on(curve)), self._takes)
        for take, played in layers.items():
            for layer in played:
                self._note(layer.obj, playing_curves(layer), [take])

    def _note(self, data_block: Any, curves: Iterable[Any], takes: Sequence[Take]) -> None:
        paths = {curve.data_path for curve in curves}
        if data_block.id_type == "OBJECT":
            paths &= set(VISIBILITY_PATHS)
        if paths := {path for path in paths if changes_appearance(data_block, path)}:
            self._paths.setdefault(data_block, set()).update(paths)
            self._changing_takes.update(takes)

    def sample(
        self, objects: Sequence[Any], properties: Mapping[Take, Sequence[KeyedProperty]]
    ) -> Generator[str, None, dict[Take, Samples]]:
        """Sample the takes that change anything, with the custom `properties` of each. The scene is restored."""
        takes = [take for take in self._takes if take in self._changing_takes or properties[take]]
        if not takes:
            return {}
        # Moments between frames upset a simulation.
        is_probed = not has_unbaked_simulation(self._scene_context.scene)
        sampled = {}
        with pose_restored(self._scene_context) as undo:
            mute_skins([obj for obj in objects if obj.modifiers], undo)
            switched = [obj for obj, paths in self._paths.items() if "hide_viewport" in paths]
            play_viewport_switches(undo, switched)
            player = TakePlayer(self._scene_context, undo, self._takes, objects)
            player.show_base()
            readers = self._readers()
            self.base = {key: np.array(read(), dtype=np.float64) for key, read in readers.items()}
            for take in takes:
                frames = np.array(take.frames, dtype=np.float64)
                if is_probed:
                    frames = np.column_stack([frames, frames + PROBE]).ravel()[:-1]
                of_take = readers | {keyed: partial(_property_value, keyed) for keyed in properties[take]}
                rows: dict[Any, list[Any]] = {key: [] for key in of_take}
                for frame in frames.tolist():
                    player.show(take, frame)
                    for key, read in of_take.items():
                        rows[key].append(read())
                    yield f"Recording {take.name}"
                values = {key: np.array(samples, dtype=np.float64) for key, samples in rows.items()}
                sampled[take] = Samples(frames, is_probed, values)
        return sampled

    def _readers(self) -> dict[Any, Callable[[], Any]]:
        readers: dict[Any, Callable[[], Any]] = {}
        for data_block, paths in self._paths.items():
            if data_block.id_type == "OBJECT":
                readers[data_block] = partial(_visibility, data_block, paths)
            elif data_block.id_type == "LIGHT":
                readers[data_block] = partial(_light_values, data_block, self._settings)
        images = Images(self._settings)
        for material in self._materials:
            if keyed := [(each, self._paths[each]) for each in with_node_trees(material) if each in self._paths]:
                self.keyed_materials[material] = KeyedMaterial(material, keyed, images)
                readers[material] = self.keyed_materials[material].sample
        return readers


def _visibility(obj: Any, switches: Iterable[str]) -> list[bool]:
    return [not any(getattr(obj, switch) for switch in switches)]


def _light_values(data: Any, settings: Settings) -> list[float]:
    light = light_of(data, 1.0, settings)
    return [*light.colour, light.power]


def _property_value(keyed: KeyedProperty) -> list[float]:
    return [float(keyed.value())]
