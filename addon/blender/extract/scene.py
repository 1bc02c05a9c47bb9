"""Makes an Asset for each file of an export."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import bpy

from ...asset import Asset
from ...convert.file_nodes import FileNodes
from ...settings import Settings
from ..animation.clips import Take, rigs_in_bind_pose, takes_of_parts
from ..animation.dependencies.independent import updates_collected
from ..animation.dependencies.may_move import active_actions
from ..animation.player import TakePlayer, leave_tweak_mode
from ..animation.sampler import mute_skins
from ..data.colliders import is_undrawn_collider
from ..data.context import SceneContext
from ..digest import Digests
from ..scope.export_filter import with_instanced
from ..scope.instances import Instances
from ..state.restore import all_evaluated, pose_restored, set_temporarily, skins_shown
from .clips import TakeRecorder
from .fine_sampling import recording_memory, with_recorded_clips
from .materials.assets import InUse, with_surfaces
from .mesh.meshes import MeshExtractor
from .nodes import NodeExtractor
from .sampled_takes import TakeSamples
from .stretch import StretchSurvey
from .take_memory import TakeMemory
from .value_curves import shadings_keyed_from_zero, with_keyed_values


class Extracted(NamedTuple):
    """One model as it was read from Blender, before `prepare` has worked on it."""

    asset: Asset
    """In its base pose. Its meshes are in their objects' local axes, and its clips have a key on every frame."""
    model: FileNodes
    """The same nodes, with the objects that they come from and the relation of their axes to those."""


@contextmanager
def ready_to_read(scene_context: SceneContext, objects: Sequence[bpy.types.Object]) -> Iterator[None]:
    """Temporarily enable what artists switch off to work faster, leave NLA tweak mode, and unpin shape keys."""
    with all_evaluated(scene_context), skins_shown(scene_context, objects), ExitStack() as undo:
        leave_tweak_mode(scene_context, undo)
        # Blender makes no instances of what is disabled in a collection outside the scene, as colliders often are.
        if disabled := [obj for obj in with_instanced(objects) if obj.hide_viewport and is_undrawn_collider(obj)]:
            undo.callback(scene_context.view_layer.update)
            for obj in disabled:
                set_temporarily(undo, obj, "hide_viewport", False)
            scene_context.view_layer.update()
        for obj in objects:
            set_temporarily(undo, obj, "show_only_shape_key", False)
        yield


def extract_assets(
    scene_context: SceneContext,
    settings: Settings,
    parts: Sequence[Sequence[bpy.types.Object]],
    takes: Sequence[Take],
    hidden: Collection[bpy.types.Object],
    in_use: Sequence[InUse] = (),
    may_bake: bool = False,
    sampled: dict[Take, TakeSamples] | None = None,
    digests: Digests | None = None,
) -> Generator[str, None, list[Extracted]]:
    """Read a model for each list of objects in `parts`, yielding progress texts. The scene is restored afterward.

    Materials get surfaces only if `in_use` has an entry for each list, and Cycles runs only with `may_bake`.
    `sampled` has the takes that the checks have played already. With `digests`, takes that are known to be as at an
    earlier export are not played at all.
    """
    sampled = sampled or {}
    objects = list(dict.fromkeys(obj for part in parts for obj in part))
    takes_by_part = takes_of_parts(scene_context.scene, settings, takes, parts)
    wanted = [{take.name for take in part_takes} for part_takes in takes_by_part]
    keyed = yield from shadings_keyed_from_zero(scene_context, settings, takes if in_use else (), objects)
    with pose_restored(scene_context) as undo, updates_collected(scene_context) as updated:
        active, survey = active_actions(), StretchSurvey(scene_context, settings, takes, objects)
        player = TakePlayer(scene_context, undo, takes, objects)
        memory = TakeMemory.of(scene_context, settings, objects, takes, digests)
        yield from survey.measure(player, sampled, memory)
        player.show_base(rigs_in_bind_pose(settings, objects))
        instances = Instances(scene_context, settings)
        files = [NodeExtractor(scene_context, settings, part, instances, active, survey.by_rig) for part in parts]
        yield "Reading meshes"
        rig_of: dict[Any, Any] = {}
        for obj, rig in (pair for file in files for pair in file.mesh_objects()):
            rig_of[obj] = rig or rig_of.get(obj)
        extractor = MeshExtractor(scene_context, settings)
        bare = {
            first.instancer for file in files for first in file.reader.instance_of.values() if first.is_bare_geometry
        }
        meshes = extractor.of_objects(rig_of) | (extractor.of_bare_geometry(instances, bare) if bare else {})
        assets = [file.asset(meshes, hidden) for file in files]
        if in_use:
            yield "Reading materials"
            models = list(zip(assets, (file.shown_meshes for file in files), in_use, strict=True))
            assets = with_surfaces(scene_context, settings, models, may_bake, keyed)

        if takes:
            mute_skins(rig_of, undo)
            scene_context.view_layer.update()
            recorder = TakeRecorder(scene_context, player, files, instances, updated, takes, sampled)
            memory = recording_memory(memory, files, assets)
            assets = yield from with_recorded_clips(recorder, takes, assets, settings, memory)
    assets = yield from with_keyed_values(scene_context, settings, assets, files, takes, objects, hidden)
    return [
        Extracted(replace(asset, clips=tuple(clip for clip in asset.clips if clip.name in names)), file.model)
        for asset, file, names in zip(assets, files, wanted, strict=True)
    ]
