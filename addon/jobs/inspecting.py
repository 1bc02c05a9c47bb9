"""Unity's values for every node of a scene."""

from ..convert.importer import imported
from ..convert.nodes import nodes_of
from ..results import Result
from ..scene.rest import scene_model
from ..scene.stage import Stage
from ..settings import Settings


def inspect_scene(stage: Stage, settings: Settings, frame: float | None = None) -> Result:
    return Result(settings.route, nodes_of(imported(scene_model(stage, settings, frame), settings)))
