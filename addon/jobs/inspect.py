"""Unity's values for every node of a scene."""

from ..blender.animation.clips import takes_of
from ..blender.animation.dependencies.may_move import may_move
from ..blender.data.context import SceneContext, find_object
from ..blender.extract.rest_pose import scene_model
from ..blender.extract.scene import extract_assets, ready_to_read
from ..blender.scope.export_filter import exported_objects
from ..blender.state.health import health_findings
from ..blender.state.restore import outside_modes
from ..blender.state.storage import dismissals_of
from ..convert.file_nodes import FileNodes
from ..convert.importer import imported
from ..convert.nodes import nodes_of
from ..prepare.added_nodes import model_with_root, needs_root, top_node_moves
from ..results import Result
from ..settings import Settings
from ..steps import run_to_end


def inspect_scene(scene_context: SceneContext, settings: Settings, frame: float | None = None) -> Result:
    """List the scene's nodes. The only findings are those that cast doubt on the values."""
    model = scene_model(scene_context, settings, frame)
    if needs_root(model, settings, lambda: _top_moves(scene_context, settings, model)):
        model = model_with_root(model)
    nodes = nodes_of(imported(model, settings))
    return Result(settings.route, nodes, dismissals_of(scene_context.scene).without(settings.judged(health_findings())))


def _top_moves(scene_context: SceneContext, settings: Settings, model: FileNodes) -> bool:
    """Whether a clip moves the lone top object. Its clips are recorded as for an export, unless nothing can move it."""
    assert model.labels[0].source is not None
    top, objects = find_object(model.labels[0].source), exported_objects(scene_context, settings)
    takes = takes_of(scene_context, settings, objects)
    if not takes or not may_move(top, [action for take in takes for action in take.actions if top in take.data_blocks]):
        return False
    with outside_modes(scene_context, with_meshes=True), ready_to_read(scene_context, [top]):
        (raw,) = run_to_end(extract_assets(scene_context, settings, [[top]], takes, ()))
    return top_node_moves(raw.asset)
