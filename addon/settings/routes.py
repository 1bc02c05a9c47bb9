"""The routes, which are the ways in which a model can reach Unity, and what sets each apart."""

from typing import Literal, NamedTuple, get_args

Route = Literal["clean", "fbx", "blend", "gltf"]
ROUTES: tuple[Route, ...] = get_args(Route)


class RouteTraits(NamedTuple):
    """What happens to a model on one route. Code asks for a trait, and does not compare the route's name."""

    written_by_true_up: bool = False
    """True Up writes the file, so its export options apply."""
    written_by_fbx_exporter: bool = False
    """Blender's own FBX exporter writes the file."""
    written_by_gltf_exporter: bool = False
    """Blender's glTF exporter writes the file, and glTFast imports it instead of Unity's FBX importer."""
    has_take_for_each_action: bool = False
    """Blender's FBX exporter writes a take for each NLA strip and action, instead of one for the timeline."""
    has_unit_in_header: bool = False
    """Blender's FBX exporter puts the scene's unit in the file's header, instead of scaling the top-level nodes."""


TRAITS: dict[Route, RouteTraits] = {
    "clean": RouteTraits(written_by_true_up=True),
    # The artist exports with File > Export > FBX, at its defaults.
    "fbx": RouteTraits(written_by_fbx_exporter=True, has_take_for_each_action=True),
    # The .blend lies in the project, and Unity runs the same exporter with settings of its own.
    "blend": RouteTraits(written_by_fbx_exporter=True, has_unit_in_header=True),
    "gltf": RouteTraits(written_by_gltf_exporter=True),
}
