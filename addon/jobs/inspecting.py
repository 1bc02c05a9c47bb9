"""Unity's values for every node of a scene."""

from ..convert.importer import imported
from ..convert.nodes import nodes_of
from ..results import Result
from ..scene.health import health_findings
from ..scene.rest import scene_model
from ..scene.stage import Stage
from ..scene.storage import dismissals_of
from ..settings import Settings


def inspect_scene(stage: Stage, settings: Settings, frame: float | None = None) -> Result:
    """Its only findings are those that cast doubt on the values."""
    nodes = nodes_of(imported(scene_model(stage, settings, frame), settings))
    return Result(settings.route, nodes, dismissals_of(stage.scene).without(settings.judged(health_findings())))
