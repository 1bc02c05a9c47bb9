"""Unity's values for every node of a scene."""

from ..blender.extract.rest_pose import scene_model
from ..blender.state.context import SceneContext
from ..blender.state.health import health_findings
from ..blender.state.storage import dismissals_of
from ..convert.importer import imported
from ..convert.nodes import nodes_of
from ..results import Result
from ..settings import Settings


def inspect_scene(scene_context: SceneContext, settings: Settings, frame: float | None = None) -> Result:
    """List the scene's nodes. The only findings are those that cast doubt on the values."""
    nodes = nodes_of(imported(scene_model(scene_context, settings, frame), settings))
    return Result(settings.route, nodes, dismissals_of(scene_context.scene).without(settings.judged(health_findings())))
