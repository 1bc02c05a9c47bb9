"""What an export would write, without writing it."""

from ...asset import Asset
from ...blender.animation.clips import takes_of
from ...blender.animation.dependencies.may_move import disabled_objects
from ...blender.data.context import SceneContext
from ...blender.extract.scene import extract_assets, ready_to_read
from ...blender.scope.export_filter import exported_objects
from ...blender.scope.split import Part
from ...blender.state.restore import outside_modes
from ...settings import Settings
from ...steps import run_to_end
from .drop_in import in_style_of_route
from .files import prepared_asset
from .old_takes import with_route_takes


def scene_asset(scene_context: SceneContext, settings: Settings) -> Asset:
    """The whole scene as an export in one file would write it, without writing anything."""
    settings = in_style_of_route(settings, scene_context.unit_scale)
    objects = exported_objects(scene_context, settings)
    return part_asset(scene_context, with_route_takes(scene_context, settings, objects), Part(None, objects))


def part_asset(scene_context: SceneContext, settings: Settings, part: Part) -> Asset:
    """One part as its file would hold it."""
    hidden = disabled_objects()
    with outside_modes(scene_context, with_meshes=True), ready_to_read(scene_context, part.objects):
        takes = takes_of(scene_context, settings, part.objects)
        (raw,) = run_to_end(extract_assets(scene_context, settings, [part.objects], takes, hidden))
    return prepared_asset(scene_context, part, raw, settings)[0]
