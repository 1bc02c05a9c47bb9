"""Gives the clips of an export their events, their parameter curves, and their curves on how things look."""

from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np

from ...asset import Asset, Channel, Clip, ClipCurve
from ...asset.model import ClipEvent, material_id
from ...settings import Settings
from ...unity.batch.arrays import Floats
from ..animation.clips import Take, animation_sources
from ..animation.clips.markers import layers_in, markers_in
from ..animation.keyed_values import value_holders, with_node_trees
from ..animation.parameters import KeyedProperty, RigSwitches, keyed_custom_properties, parameter_names
from ..data.actions import animated_data_blocks
from ..data.context import SceneContext
from .clips import with_steps
from .materials.keyed import MATERIAL_CHANNELS, tint_in_image
from .materials.reader import blend_file_of
from .materials.shaders import Shading
from .nodes import NodeExtractor
from .value_sampler import Samples, ValueSampler

# A smaller change is only Blender's 32-bit rounding.
_NOISE = 1e-6
_RESTS_BRIGHT = "a map that is keyed up from 0 shows at full strength until one of the model's clips plays"


def shadings_keyed_from_zero(
    scene_context: SceneContext, settings: Settings, takes: Sequence[Take], objects: Sequence[Any]
) -> Generator[str, None, dict[Any, Shading]]:
    """By material, the shading of each one with a map that the base pose multiplies by zero and a take does not."""
    if not takes or not next(animated_data_blocks(), None):
        return {}
    holders: dict[Any, None] = {}
    for material in (holder for holder in value_holders(objects) if isinstance(holder, bpy.types.Material)):
        _, *trees = with_node_trees(material)
        is_animated = any(tree.animation_data for tree in trees)
        if is_animated and any(node.type.startswith("TEX_") for tree in trees for node in tree.nodes):
            holders |= dict.fromkeys([material, *trees])
    if not holders:
        return {}
    layers = {take: layers_in(take, holders, scene_context.scene) for take in takes}
    sampler = ValueSampler(scene_context, settings, holders, layers)
    yield from sampler.sample(objects, dict.fromkeys(takes, ()))
    shadings = {material: keyed.shading_with_maps() for material, keyed in sampler.keyed_materials.items()}
    return {material: shading for material, shading in shadings.items() if shading.keyed_from_zero}


def with_keyed_values(
    scene_context: SceneContext,
    settings: Settings,
    assets: list[Asset],
    files: Sequence[NodeExtractor],
    takes: Sequence[Take],
    objects: Sequence[Any],
    hidden: Collection[Any],
) -> Generator[str, None, list[Asset]]:
    """Each asset with all that its clips carry besides motion. A take that holds nothing else becomes a clip too."""
    scene = scene_context.scene
    has_markers = bool(scene.timeline_markers) or any(action.pose_markers for action in bpy.data.actions)
    if not takes or not (has_markers or bpy.data.actions or next(animated_data_blocks(), None)):
        return assets
    holders = _holders_of([*objects, *(obj for file in files for obj in _originals(file))])
    layers = {take: layers_in(take, holders, scene) for take in takes}
    is_switch = cache(RigSwitches().includes)
    properties = {
        take: [keyed for keyed in keyed_custom_properties(played) if not is_switch(keyed)]
        for take, played in layers.items()
    }
    sampler = ValueSampler(scene_context, settings, holders, layers)
    samples = yield from sampler.sample(objects, properties)
    if not samples and not has_markers:
        return assets
    return [
        _ModelValues(scene_context, asset, file, sampler.base, samples, hidden).asset_with(takes, properties)
        for asset, file in zip(assets, files, strict=True)
    ]


def _originals(file: NodeExtractor) -> Iterator[Any]:
    return (first.original for first in file.reader.instance_of.values())


def _holders_of(objects: Sequence[Any]) -> dict[Any, None]:
    return dict.fromkeys([*value_holders(objects), *animation_sources(objects)])


class _ModelValues:
    """Makes the curves of one model from the samples of the whole export."""

    def __init__(
        self,
        scene_context: SceneContext,
        asset: Asset,
        file: NodeExtractor,
        base: Mapping[Any, Floats],
        samples: Mapping[Take, Samples],
        hidden: Collection[Any],
    ) -> None:
        self._scene, self._rate = scene_context.scene, scene_context.frame_rate
        self._asset, self._file, self._base, self._samples, self._hidden = asset, file, base, samples, hidden
        self._nodes, self._materials = list(asset.nodes), list(asset.materials)
        self._holders = _holders_of(list(dict.fromkeys(file.reader.targets[row][0] for row in file.rows)))
        self._tracks: list[tuple[Channel, int, Floats, dict[Take, Floats]]] = []
        """For each thing that changes: its channel, its target, its base value, and its samples by take."""
        self._changing_takes: set[Take] = set()
        if base:
            self._add_nodes()
            self._add_materials()

    def asset_with(self, takes: Sequence[Take], properties: Mapping[Take, Sequence[KeyedProperty]]) -> Asset:
        names = parameter_names(
            keyed for take in takes for keyed in properties[take] if keyed.data_block in self._holders
        )
        recorded, clips = {clip.name: clip for clip in self._asset.clips}, []
        for take in takes:
            parameters = {names[keyed]: self._parameter(take, keyed) for keyed in properties[take] if keyed in names}
            changes = take in self._changing_takes or any(np.ptp(curve.values) for curve in parameters.values())
            if take.name not in recorded and not changes:
                continue
            clip = recorded.get(take.name) or self._new_clip(take)
            markers = markers_in(take, take.data_blocks or self._holders, self._scene)
            events = {ClipEvent(take.seconds(frame, self._rate), marker.name.strip()) for marker, frame in markers}
            clips.append(
                clip._replace(
                    curves=clip.curves or self._still_curves(clip),
                    appearance=tuple(self._appearance(take)),
                    parameters=tuple(sorted(parameters.items(), key=lambda pair: pair[0])),
                    events=tuple(sorted(events)),
                )
            )
        return replace(self._asset, nodes=tuple(self._nodes), materials=tuple(self._materials), clips=tuple(clips))

    def _new_clip(self, take: Take) -> Clip:
        start, stop = (take.seconds(frame, self._rate) for frame in (take.first, take.last))
        return Clip(take.name, start, stop, (), take.loop, take.root_motion, chosen_loop=take.chosen_loop)

    def _still_curves(self, clip: Clip) -> tuple[ClipCurve, ...]:
        """Unity makes no clip of a take that keys no node. A scale is what placed copies change least often."""
        targets = {target for _, target, *_ in self._tracks}
        node = next((index for index, each in enumerate(self._nodes) if each.id in targets), len(self._nodes) - 1)
        ends = np.unique([clip.start, clip.stop])
        scale = self._asset.scales[node]
        return tuple(ClipCurve("scale", node, axis, ends, np.full(len(ends), scale[axis])) for axis in range(3))

    def _add_nodes(self) -> None:
        reader = self._file.reader
        for index, (node, row) in enumerate(zip(self._asset.nodes, self._file.rows, strict=True)):
            if not node.is_drawn_mesh and node.light is None:
                continue
            obj, instance = reader.targets[row][0], reader.instance_of.get(row)
            base, shown = self._visibility([obj, instance.instancer] if instance else [obj])
            if node.light is None:
                if self._add("visibility", node.id, base, shown):
                    self._nodes[index] = node._replace(visible=bool(base[0]))
                continue
            at_base = self._base.get(obj.data, np.array([*node.light.colour, node.light.power]))
            values = {take: self._values(take, obj.data, at_base) for take in self._samples}
            self._add("light_color", node.id, at_base[:3], {take: rows[:, :3] for take, rows in values.items()})
            # Unity's visibility only switches renderers, so a hidden light gets no power.
            powers = {take: rows[:, 3:] * shown[take] for take, rows in values.items()}
            if self._add("light_power", node.id, at_base[3:] * base, powers) and not base[0]:
                self._nodes[index] = node._replace(light=node.light._replace(power=0.0))

    def _visibility(self, objects: Sequence[Any]) -> tuple[Floats, dict[Take, Floats]]:
        """Whether all these objects show, with no take playing and in each take. Unless that changes, they do."""
        always = np.ones(1), dict.fromkeys(self._samples, np.ones((1, 1)))
        base, shown = always
        for obj in objects:
            still = self._base.get(obj, np.array([float(obj not in self._hidden)]))
            base, shown = base * still, {take: rows * self._values(take, obj, still) for take, rows in shown.items()}
        return (base, shown) if any((rows != base).any() for rows in shown.values()) else always

    def _add_materials(self) -> None:
        keyed = {(each.name, blend_file_of(each)): each for each in self._base if isinstance(each, bpy.types.Material)}
        by_name = {name: each for (name, _), each in keyed.items()}
        for index, material in enumerate(self._asset.materials):
            surface = material.surface
            source = keyed.get((surface.source, surface.blend_file)) if surface else by_name.get(material.name)
            if source is None:
                continue
            written: set[Channel] = set()
            lost: set[Channel] = set()
            for channel in ("alpha", "emission", "base_color"):
                columns = MATERIAL_CHANNELS[channel]
                base = self._base[source][columns]
                tint = tint_in_image(material.surface, channel, base)
                values = {take: samples.values[source][:, columns] for take, samples in self._samples.items()}
                if any(np.isnan(rows).any() or rows[:, tint == 0].any() for rows in values.values()):
                    lost.add(channel)
                    values = {}
                tint = np.where(tint == 0, 1.0, tint)
                values = {take: rows / tint for take, rows in values.items()}
                # With a curve on the alpha alone, Unity adds curves for the colour that are too dark.
                is_needed = channel == "base_color" and "alpha" in written
                if self._add(channel, material_id(material.name), base / tint, values, is_needed):
                    written.add(channel)
            material = material._replace(keyed=frozenset(written), lost_keys=frozenset(lost))
            if material.surface and material.dark_keyed_maps:
                approximations = (*material.surface.approximations, _RESTS_BRIGHT)
                material = material._replace(surface=material.surface._replace(approximations=approximations))
            self._materials[index] = material

    def _values(self, take: Take, key: Any, still: Floats) -> Floats:
        samples = self._samples[take]
        return samples.values[key] if key in samples.values else np.tile(still, (len(samples.frames), 1))

    def _add(
        self, channel: Channel, target: int, base: Floats, values: dict[Take, Floats], is_needed: bool = False
    ) -> bool:
        """Keep the samples of one thing if any take changes it, and return whether they were kept."""
        changing = {take for take, rows in values.items() if np.abs(rows - base).max() > _NOISE}
        self._changing_takes |= changing
        if changing or is_needed:
            self._tracks.append((channel, target, base, values))
        return bool(changing or is_needed)

    def _appearance(self, take: Take) -> Iterator[ClipCurve]:
        """Unity leaves what a clip does not key as the clip before left it, so each clip keys all that any does."""
        ends = np.unique([take.seconds(frame, self._rate) for frame in (take.first, take.last)])
        for channel, target, base, values in self._tracks:
            for component, still in enumerate(base.tolist()):
                if take in values:
                    curve = self._curve(take, channel, values[take][:, component], channel == "visibility")
                    yield curve._replace(target=target, component=component)
                else:
                    yield ClipCurve(channel, target, component, ends, np.full(len(ends), still))

    def _parameter(self, take: Take, keyed: KeyedProperty) -> ClipCurve:
        values = self._samples[take].values[keyed][:, 0]
        return self._curve(take, "parameter", values, is_stepped=isinstance(keyed.value(), int))

    def _curve(self, take: Take, channel: Channel, values: Floats, is_stepped: bool) -> ClipCurve:
        samples = self._samples[take]
        curve = ClipCurve(channel, 0, 0, take.seconds(samples.frames, self._rate), np.nan_to_num(values))
        if samples.is_probed:
            curve = with_steps(curve, _NOISE)
        if not is_stepped:
            return curve
        return curve._replace(holds=np.append(np.diff(curve.values) != 0, False))
